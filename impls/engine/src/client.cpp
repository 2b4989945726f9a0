#include "cipherbench/client.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <numeric>
#include <system_error>
#include <utility>

#include "cipherbench/forks.hpp"
#include "cipherbench/klss.hpp"
#include "cipherbench/reconstruct.hpp"

namespace cipherbench {
namespace {

/// One that may travel with a ciphertext, as it says nothing of any other's.
Seed fresh_seed(const Seed& master, u64 number) {
  u32 block[16];
  chacha20(master, 0, 0, number, block);
  Seed seed{};
  std::copy_n(block, std::size(seed.words), seed.words);
  return seed;
}

Seed system_seed() {
  Seed seed{};
  if (getentropy(seed.words, sizeof seed.words) != 0) {
    throw std::system_error(errno, std::generic_category(), "drawing a seed after a fork");
  }
  return seed;
}

/// The most copies of one vector, a power of two, that make up each row of n slots.
u32 copies_in(std::span<const Slot> slots, std::size_t n) {
  const auto equal = [](Slot a, Slot b) { return a.real == b.real && a.imaginary == b.imaginary; };
  u32 copies = 1;
  for (std::size_t half = n / 2; half > 0; half /= 2, copies *= 2) {
    for (std::size_t start = 0; start < slots.size(); start += n) {
      const auto first = slots.subspan(start, half);
      if (!std::ranges::equal(first, slots.subspan(start + half, half), equal)) return copies;
    }
  }
  return copies;
}

}  // namespace

Client::Client(Backend& backend, const Seed& public_seed, const Seed& secret_seed, int threads)
    : backend_(backend),
      public_seed_(public_seed),
      secret_seed_(secret_seed),
      threads_(threads),
      fork_depth_(fork_depth()) {}

u64 Client::take_streams(u64 count) {
  if (fork_depth_ != fork_depth()) {
    public_seed_ = system_seed();
    secret_seed_ = system_seed();
    fork_depth_ = fork_depth();
  }
  return std::exchange(next_stream_, next_stream_ + count);
}

Affine Client::constant(const Basis& basis, u64 value) const {
  Affine map;
  for (const int prime : basis) map.factors.push_back(backend_.ring().modulus(prime).reduce(value));
  return map;
}

void Client::draw(const Polys& out, Distribution distribution) {
  const bool uniform = distribution == Distribution::uniform;
  const u64 stream = take_streams(out.count());
  backend_.sample(out, uniform ? Sampling{fresh_seed(public_seed_, stream), 0, distribution}
                               : Sampling{secret_seed_, stream, distribution});
  if (!uniform) backend_.forward(out, out);
  const u64 t = backend_.planner().recipe().plain_modulus;
  if (distribution == Distribution::noise && t != 1) {
    backend_.affine(out, out, constant(out.basis(), t));
  }
}

// One ciphertext: (t e - a s, a).
void Client::encrypt_zero(const Polys& out, const Polys& secret) {
  const Polys masked = backend_.allocate(out.basis(), 1);
  draw(out.part(1, 2), Distribution::uniform);
  draw(out.part(0, 2), Distribution::noise);
  backend_.combine(Operator::multiply, masked, out.part(1, 2), secret.on(out.basis()));
  backend_.combine(Operator::subtract, out.part(0, 2), out.part(0, 2), masked);
}

Basis Client::key_basis() const {
  Basis all(backend_.planner().recipe().key_limbs(backend_.ring()));
  std::iota(all.begin(), all.end(), 0);
  return all;
}

Polys Client::secret_key() {
  Polys secret = backend_.allocate(key_basis(), 1);
  draw(secret, Distribution::ternary);
  return secret;
}

Polys Client::sparse_secret_key(int weight) {
  const std::size_t n = backend_.ring().terms();
  require(backend_.ring().is_power_of_two() && weight > 0 && static_cast<std::size_t>(weight) <= n,
          "a sparse secret takes a power-of-two ring, and a weight from 1 to N");
  std::vector<i64> coefficients(n);
  const u64 stream = take_streams(1);
  for (u32 block = 0; weight > 0; ++block) {
    u32 words[16];
    chacha20(secret_seed_, block, 0, stream, words);
    i64& coefficient = coefficients[words[0] % n];
    if (coefficient != 0) continue;
    coefficient = words[1] % 2 == 0 ? 1 : -1;
    --weight;
  }
  return encode(coefficients, 1, key_basis());
}

Polys Client::public_key(const Polys& secret, const Basis& basis) {
  backend_.ring().check(basis);
  Polys key = backend_.allocate(basis, 2);
  encrypt_zero(key, secret);
  return key;
}

void Client::encrypt_digit(const Polys& out, const Polys& from, const Polys& secret,
                           const Basis& own, const Basis& special) {
  const Ring& ring = backend_.ring();
  Affine lift;
  for (const int prime : own) lift.factors.push_back(ring.product(special, ring.modulus(prime)));
  const Polys message = backend_.allocate(own, 1);
  const Polys body = out.range(0, 1).on(own);
  encrypt_zero(out, secret);
  backend_.affine(message, from.on(own), lift);
  backend_.combine(Operator::add, body, body, message);
}

// Each digit vanishes on the others' primes, so the key serves any basis.
Polys Client::switching_key(const Polys& from, const Polys& secret) {
  const Recipe& recipe = backend_.planner().recipe();
  const int digits = static_cast<int>(recipe.digits.size());
  Polys key = backend_.allocate(secret.basis(), 2 * digits);
  for (int d = 0; d < digits; ++d) {
    encrypt_digit(key.range(2 * d, 2), from, secret, recipe.digits[d], recipe.special);
  }
  return recipe.auxiliary.empty() ? key : klss::decompose_key(backend_, key);
}

Polys Client::small_switching_key(const Polys& from, const Polys& secret, const Basis& basis) {
  const Basis& special = backend_.planner().recipe().special;
  backend_.ring().check(basis);
  require(!special.empty() && common(basis, special).empty(),
          "key switching needs a special prime that is not in the basis");
  Basis used = special;
  used.resize(std::min(special.size(), basis.size()));
  Polys key = backend_.allocate(joined(basis, used), 2);
  encrypt_digit(key, from, secret, basis, used);
  return key;
}

Polys Client::relinearisation_key(const Polys& secret) {
  const Polys square = backend_.allocate(secret.basis(), 1);
  backend_.combine(Operator::multiply, square, secret, secret);
  return switching_key(square, secret);
}

Polys Client::moved(const Polys& secret, u32 galois) {
  require(std::gcd(galois, backend_.ring().order()) == 1, "a Galois element must be prime to m");
  Polys image = backend_.allocate(secret.basis(), 1);
  backend_.automorphism(image, secret, galois);
  return image;
}

Polys Client::galois_key(const Polys& secret, u32 galois) {
  return switching_key(moved(secret, galois), secret);
}

Polys Client::raising_key(const Polys& from, const Polys& secret, u32 galois, const Basis& factor) {
  backend_.ring().check(factor);
  Polys key = backend_.allocate(secret.basis(), 2);
  encrypt_digit(key, moved(from, galois), secret, secret.basis(), factor);
  return key;
}

Polys Client::encode(std::span<const i64> words, int count, const Basis& basis) {
  backend_.ring().check(basis);
  const std::size_t size = count * backend_.ring().limb_size();
  require(count > 0 && !words.empty() && words.size() % size == 0,
          "coefficients must fill whole polynomials");
  Polys out = backend_.allocate(basis, count);
  backend_.lift(out, words.first(size));
  for (std::size_t start = size; start < words.size(); start += size) {
    const Polys word = backend_.allocate(basis, count);
    backend_.lift(word, words.subspan(start, size));
    backend_.affine(out, out, constant(basis, u64{1} << 60));
    backend_.combine(Operator::add, out, out, word);
  }
  backend_.forward(out, out);
  return out;
}

Polys Client::encode_slots(std::span<const Slot> slots, double scale, const Basis& basis) {
  const Ring& ring = backend_.ring();
  const std::size_t n = ring.terms() / 2;
  ring.check(basis);
  require(ring.is_power_of_two() && !slots.empty() && slots.size() % n == 0,
          "slots must fill whole polynomials of a power-of-two ring");
  const Polys out = backend_.allocate(basis, static_cast<int>(slots.size() / n));
  backend_.encode(out, slots, scale);
  backend_.forward(out, out);
  return out.spaced(copies_in(slots, n));
}

Polys Client::encrypt_secret(const Polys& messages, const Polys& secret) {
  Polys out = backend_.allocate(messages.basis(), 2 * messages.count());
  for (int i = 0; i < messages.count(); ++i) encrypt_zero(out.range(2 * i, 2), secret);
  backend_.combine(Operator::add, out.part(0, 2), out.part(0, 2), messages);
  return out;
}

// u * key + t (e0, e1) + (message, 0), for a ternary u.
Polys Client::encrypt_public(const Polys& messages, const Polys& public_key) {
  require(public_key.count() == 2, "a public key has two parts");
  const Basis& basis = messages.basis();
  const Polys key = public_key.on(basis);
  const Polys mask = backend_.allocate(basis, 1);
  const Polys noise = backend_.allocate(basis, 2);
  Polys out = backend_.allocate(basis, 2 * messages.count());
  for (int i = 0; i < messages.count(); ++i) {
    const Polys ciphertext = out.range(2 * i, 2);
    draw(mask, Distribution::ternary);
    draw(noise, Distribution::noise);
    backend_.combine(Operator::multiply, ciphertext, key, mask);
    backend_.combine(Operator::add, ciphertext, ciphertext, noise);
  }
  backend_.combine(Operator::add, out.part(0, 2), out.part(0, 2), messages);
  return out;
}

Polys Client::phase(const Polys& ciphertexts, int index, const Polys& secret) {
  Polys sum = backend_.allocate(ciphertexts.basis(), 1);
  backend_.combine(Operator::multiply, sum, ciphertexts.range(2 * index + 1, 1),
                   secret.on(sum.basis()));
  backend_.combine(Operator::add, sum, sum, ciphertexts.range(2 * index, 1));
  backend_.inverse(sum, sum);
  return sum;
}

void Client::decrypt_slots(std::span<Slot> slots, const Polys& ciphertexts, const Polys& secret,
                           double scale) {
  const std::size_t n = backend_.ring().terms() / 2;
  require(backend_.ring().is_power_of_two() && 2 * slots.size() == n * ciphertexts.count() &&
              slots.size() % n == 0,
          "slots must fill whole polynomials of a power-of-two ring");
  for (int i = 0; i < ciphertexts.count() / 2; ++i) {
    backend_.decode(slots.subspan(i * n, n), phase(ciphertexts, i, secret), scale);
  }
}

void Client::decrypt(std::span<double> values, std::span<u64> remainders, const Polys& ciphertexts,
                     const Polys& secret) {
  const Basis& basis = ciphertexts.basis();
  const std::size_t n = backend_.ring().limb_size();
  require(2 * values.size() == n * ciphertexts.count(), "a ciphertext has two parts");
  const Reconstructor reconstructor(backend_.ring(), basis);
  const Recipe& recipe = backend_.planner().recipe();
  const u64 t = recipe.extension.empty() ? recipe.plain_modulus : recipe.message_modulus;
  std::vector<u64> residues(n * basis.size());
  for (int i = 0; i < ciphertexts.count() / 2; ++i) {
    backend_.download(residues, phase(ciphertexts, i, secret));
    reconstructor.run(residues, values.subspan(i * n, n),
                      remainders.empty() ? remainders : remainders.subspan(i * n, n), t, threads_);
  }
}

}  // namespace cipherbench
