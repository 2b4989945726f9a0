// The key holder's side of ring-LWE, common to BGV, BFV and CKKS.
#pragma once

#include "cipherbench/backend.hpp"

namespace cipherbench {

/// Key generation, encryption and decryption. Polynomials are in evaluation form. A ciphertext
/// satisfies c0 + c1 s = message + t * noise, where t is the recipe's plaintext modulus.
class Client {
 public:
  /// `public_seed` gives a seed for the uniform part of each key digit and ciphertext;
  /// `secret_seed` gives all the rest. A forked process replaces both with seeds from the
  /// operating system before it draws anything.
  Client(Backend& backend, const Seed& public_seed, const Seed& secret_seed, int threads);

  /// A uniform ternary secret, on all primes of P Q.
  Polys secret_key();
  /// The same with exactly `weight` coefficients that are not zero.
  Polys sparse_secret_key(int weight);
  Polys public_key(const Polys& secret, const Basis& basis);
  /// The key that turns a multiple of `from` into a ciphertext under `secret`. Under KLSS it is
  /// decomposed.
  Polys switching_key(const Polys& from, const Polys& secret);
  /// The same for ciphertexts on `basis` alone. It is one digit, modulo those primes and as many
  /// of the first special ones, so that `secret` may be sparse.
  Polys small_switching_key(const Polys& from, const Polys& secret, const Basis& basis);
  /// For Server::raised_transform: one digit that holds `from` under X -> X^galois, times the
  /// product of the primes of `factor`.
  Polys raising_key(const Polys& from, const Polys& secret, u32 galois, const Basis& factor);
  Polys relinearisation_key(const Polys& secret);
  Polys galois_key(const Polys& secret, u32 galois);

  /// Polynomials whose coefficients are given in signed words of base 2^60, most significant first,
  /// and indexed [word][polynomial][position].
  Polys encode(std::span<const i64> words, int count, const Basis& basis);
  /// CKKS plaintexts, whose slots are indexed [polynomial][slot]. They know their `spacing`.
  Polys encode_slots(std::span<const Slot> slots, double scale, const Basis& basis);

  Polys encrypt_secret(const Polys& messages, const Polys& secret);
  Polys encrypt_public(const Polys& messages, const Polys& public_key);

  /// The centred coefficients of c0 + c1 s, indexed [ciphertext][position], as doubles and, unless
  /// `remainders` is empty, modulo t, or modulo the message modulus of BFV.
  void decrypt(std::span<double> values, std::span<u64> remainders, const Polys& ciphertexts,
               const Polys& secret);
  /// CKKS slots, indexed [ciphertext][slot], on a backend that `decodes`.
  void decrypt_slots(std::span<Slot> slots, const Polys& ciphertexts, const Polys& secret,
                     double scale);

 private:
  /// The first of `count` streams that no process has used with the present seeds.
  u64 take_streams(u64 count);
  void draw(const Polys& out, Distribution distribution);
  void encrypt_zero(const Polys& out, const Polys& secret);
  /// Encrypts `from` times the product of `special` on the primes of `own`, and zero on the rest.
  void encrypt_digit(const Polys& out, const Polys& from, const Polys& secret, const Basis& own,
                     const Basis& special);
  /// c0 + c1 s for one ciphertext of a batch, in coefficient form.
  Polys phase(const Polys& ciphertexts, int index, const Polys& secret);
  Polys moved(const Polys& secret, u32 galois);
  Basis key_basis() const;
  Affine constant(const Basis& basis, u64 value) const;

  Backend& backend_;
  Seed public_seed_;
  Seed secret_seed_;
  int threads_;
  u64 fork_depth_;
  u64 next_stream_ = 0;
};

}  // namespace cipherbench
