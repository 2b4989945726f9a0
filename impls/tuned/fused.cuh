// A whole key switch, with the tensor product or automorphism before it and a modulus switch after
// it, in seven launches. Only half-transformed limbs pass between them. A short one takes
// a single launch, which short_switch.cuh explains.
//
// The variant differs from hundred_x in these ways.
// - It computes butterflies in FP64 for primes of up to 48 bits.
// - It packs such limbs in whole bytes, since its kernels are bound by memory. That slows the
//   inverse transform of decryption.
// - It converts bases on INT8 tensor cores, fused with the first pass of the next transform.
// - It runs the second pass, the inner product and the division in one kernel. Keys and digits are
//   read once, so their loads are evicted first.
// - It batches key switches, within a 48th of the card's memory.
// - It runs a linear transform's hoisted rotations and their products in one kernel.
// - It decodes CKKS on the GPU, so that only the slots cross to the host.
// - Under BFV, it transforms a whole 32-bit limb in one block.
// - From compute capability 9.0, it schedules each kernel while the previous one ends.
//
// It leaves out these techniques of the papers.
// - Drawing a value from a seed costs more than loading it.
// - Butterflies are faster than TensorFHE's and Neo's transforms.
// - KLSS cannot be fused as this key switch is.
// - Fusing element-wise chains would add nothing, as the circuits already ask for whole sums.
//
// These ideas gained nothing on `hmult` on an H100. They were timed outside the harness.
// - Switching keys in groups of limbs that stay in L2 costs more in launches than it saves in
//   traffic.
// - Running conversions beside inner products fails, because either one fills the card's registers
//   or shared memory.
// - Mixing integer and FP64 limbs fails, because the FP64 units are already under half busy.
// - Prefetching keys and digits is slower, because those kernels are already bound by memory.
// - Other block sizes gain under 3% on one set, and lose as much on another.
//
// These gained nothing on an H200, at N = 2^15 or 2^16.
// - Packing the staged limbs in six bytes is slower at 2^16.
// - Summing the kept limbs beside the dropped ones is no faster at 2^15, and slower at 2^16.
// - Conversions with twice the threads are no faster, and neither is keeping freed buffers from
//   CUDA's pool.
#pragma once

#include "baby_steps.cuh"
#include "cipherbench/cuda/backend.cuh"
#include "decoder.cuh"
#include "key_rows.cuh"
#include "short_switch.cuh"
#include "tensor_conversion.cuh"

namespace cipherbench::tuned {

using cuda::Buffer;
using cuda::Factor;
using Order = cuda::Transforms::Order;

/// On a power-of-two ring. `Base` holds the polynomials.
template <class Base>
class Fused final : public Base {
  using V = typename Base::Held;
  using Base::device, Base::transforms, Base::words;

 public:
  using Base::ring;

  Fused(const Ring& ring, const Recipe& recipe, const Settings& settings,
        cuda::CudaBackend::Arithmetic arithmetic, bool overlap_launches)
      : Base(ring, recipe, settings, arithmetic, overlap_launches),
        takes_one_launch_(settings.flag("one_launch")) {}

  void mod_up(const Polys& out, const Polys& x, const KeySwitchPlan& plan) override {
    const Polys raised = raise_digits(stored(x, 1), x.count(), plan);
    const Stage stage(*this, "mod_up");
    for (int first = 0; const KeySwitchPlan::Digit& digit : plan.digits) {
      const Polys whole = out.range(first, x.count());
      this->copy(whole.on(digit.raise.from), x.on(digit.raise.from));
      passes().forward_rows(whole.on(digit.raise.to), raised.range(first, x.count()));
      first += x.count();
    }
  }

  void divide(const Polys& out, const Polys& x, const Division& division) override {
    const Stage stage(*this, "mod_down");
    const Conversion& correction = division.correction;
    const Polys dropped = words(correction.from, x.count());
    passes().inverse_rows(dropped, x);
    inverse_columns(dropped, this->prepare_factors(correction.from, correction.prepare));
    this->template finish_division<V>(out, corrections(dropped, division), x, division);
  }

  void switch_key(const Polys& out, const Polys& x, const Polys& key,
                  const KeySwitchPlan& plan) override {
    switch_operand(out, stored(x, 2 * x.count() / out.count()), key, plan);
  }

  void multiply(const Polys& out, const Polys& a, const Polys& b, const Polys& key,
                const KeySwitchPlan& plan) override {
    switch_operand(out, Products<V>{a, b}, key, plan);
  }

  void rotate(const Polys& out, const Polys& x, u32 galois, const Polys& key,
              const KeySwitchPlan& plan) override {
    switch_operand(out, stored(x, 2, galois), key, plan);
  }

  /// The automorphism goes first, which gives the same digits only if they are centred.
  void giant_step(const Polys& out, const Polys& x, const Polys& body, u32 galois, const Polys& key,
                  const KeySwitchPlan& plan, bool first) override {
    if (!this->planner().recipe().centred_digits) {
      return Backend::giant_step(out, x, body, galois, key, plan, first);
    }
    const Ciphertexts<V> moved = stored(x, 1, galois);
    const Polys raised = raise_digits(moved, x.count(), plan);
    key_rows<Ending::undivided>(out, rows_of(out, raised, key, plan, tables(plan, 0)),
                                Giants<V>{moved, body, first});
  }

  void rotated_sums(const Polys& out, const Polys& digits, const Polys& lifted,
                    std::span<const Diagonal> diagonals, const KeySwitchPlan& plan,
                    bool first) override {
    const auto is_float = [&](int prime) { return transforms().is_float(prime); };
    if (!std::ranges::all_of(plan.extended, is_float)) {
      return Backend::rotated_sums(out, digits, lifted, diagonals, plan, first);
    }
    const Stage stage(*this, "baby_steps");
    const u32 count = lifted.count(), all_rows = out.count() / count;
    const dim3 blocks(count / 2, ring().limb_size() / (kBabyThreads * kBabyWidth), out.limbs());
    // Each group of rows rotates again, which costs less than storing the rotations.
    for (u32 row = 0; row < all_rows; row += kMostBabyRows) {
      const u32 rows = std::min(kMostBabyRows, all_rows - row);
      const Polys sums = out.range(row * count, rows * count);
      BabySteps<V> a{sums, digits, lifted, rows, 0, ring().log_transform_size(), first};
      for (const auto& [rotation, plain] : diagonals) {
        if (rotation.key) a.keys[a.terms] = *rotation.key;
        a.plains[a.terms] = plain.range(row, rows);
        a.spacings[a.terms] = plain.spacing();
        a.galois[a.terms++] = rotation.galois;
      }
      for (const auto& digit : plan.digits) a.key_indices.at[a.digit_count++] = digit.key_index;
      device()->launch(baby_steps_for<V>(rows), {blocks, kBabyThreads},
                       transforms().tables().primes, cuda::list_of(plan.extended), a);
    }
  }

  bool decodes() const override { return true; }

  void decode(std::span<Slot> slots, const Polys& x, double scale) override {
    if (!decoder_) decoder_.emplace(device(), ring(), this->device_slot_twiddles());
    decoder_->template run<V>(slots, x, scale);
  }

  std::size_t scratch_bytes() const override { return device()->memory_bytes() / 48; }

 private:
  auto passes() const { return transforms().template passes<V>(); }

  Ciphertexts<V> stored(const Polys& x, u32 parts, u32 galois = 1) const {
    return {x, parts, galois, ring().log_transform_size()};
  }

  /// In place, to tiled order.
  void inverse_columns(const Polys& staged, const Factor* factors) const {
    transforms().passes().inverse_columns(staged, staged, factors, Order::tiled);
  }

  const SwitchFactors& tables(const KeySwitchPlan& plan, int bias_power) {
    return tables_[bias_power].get(&plan, [&] {
      const cuda::Transforms& t = transforms();
      const Division& lower = plan.lower;
      return SwitchFactors{t.inverse_factors(plan.digit_order, plan.prepare, bias_power),
                           t.factors(plan.basis, plan.lift, bias_power - 1),
                           t.inverse_factors(lower.correction.from, lower.correction.prepare, 1),
                           t.factors(lower.kept, {lower.factors, {}}, 1)};
    });
  }

  /// The division's correction on every target limb, staged.
  Polys corrections(const Polys& dropped, const Division& division) {
    const Conversion& correction = division.correction;
    Polys staged = words(correction.to, dropped.count());
    conversions_
        .get(&correction,
             [&] { return TensorConversion(device(), ring(), transforms(), {&correction}); })
        .run(staged, dropped);
    return staged;
  }

  /// Every digit on the limbs that are not its own, staged.
  template <class Operand>
  Polys raise_digits(const Operand& operand, int batch, const KeySwitchPlan& plan) {
    const Stage stage(*this, "mod_up");
    const Polys prepared = words(plan.digit_order, batch);
    transforms().inverse_rows(prepared, operand);
    inverse_columns(prepared, tables(plan, Operand::kBiasPower).prepare_digits.data());
    const TensorConversion& raise = conversions_.get(
        &plan, [&] { return TensorConversion(device(), ring(), transforms(), raises_of(plan)); });
    Polys raised = words(plan.extended, batch * plan.digits.size());
    raise.run(raised, prepared);
    return raised;
  }

  /// All but the division's staged limbs.
  KeyRows<V> rows_of(const Polys& out, const Polys& raised, const Polys& key,
                     const KeySwitchPlan& plan, const SwitchFactors& constants) const {
    KeyRows<V> rows{};
    rows.ring = transforms().tables();
    rows.out = out;
    rows.raised = raised;
    rows.key = key;
    rows.lift = constants.lift.data();
    rows.lower = constants.lower.data();
    rows.digits = KeyDigits::of(plan);
    return rows;
  }

  template <Ending End, class Operand>
  void key_rows(const Polys& out, const KeyRows<V>& arguments, const Operand& operand) {
    const Stage stage(*this, "inner_product");
    transforms().by_arithmetic(out.basis(), [&]<class A>(const Basis& primes) {
      device()->launch(key_rows_kernel<A, V, Operand, End>,
                       transforms().grid(out.count() / 2, primes), arguments, cuda::list_of(primes),
                       operand);
    });
  }

  template <class Operand>
  void switch_operand(const Polys& out, const Operand& operand, const Polys& key,
                      const KeySwitchPlan& plan) {
    const SwitchFactors& constants = tables(plan, Operand::kBiasPower);
    const int batch = out.count() / 2;
    if (takes_one_launch_ && ShortSwitch<V>::suits(transforms(), plan, batch)) {
      const Stage stage(*this, "key_switch");
      const ShortSwitch<V>& whole = short_switches_.get(
          &plan, [&] { return ShortSwitch<V>(device(), ring(), transforms(), plan); });
      return whole.run(out, operand, key, words(plan.extended, whole.scratch_count(batch)),
                       constants);
    }
    const Division& lower = plan.lower;
    const Polys raised = raise_digits(operand, batch, plan);
    KeyRows<V> rows = rows_of(out, raised, key, plan, constants);

    const Polys dropped = words(lower.correction.from, out.count());
    rows.dropped = dropped;
    key_rows<Ending::dropped>(dropped, rows, operand);
    const Stage stage(*this, "mod_down");
    inverse_columns(dropped, constants.prepare_dropped.data());
    const Polys staged = corrections(dropped, lower);
    rows.corrections = staged;
    key_rows<Ending::kept>(out.on(lower.kept), rows, operand);
    passes().forward_rows(out.on(without(out.basis(), lower.kept)), staged);
  }

  cuda::TableCache<SwitchFactors> tables_[2];
  cuda::TableCache<TensorConversion> conversions_;
  cuda::TableCache<ShortSwitch<V>> short_switches_;
  std::optional<Decoder> decoder_;
  bool takes_one_launch_;
};

}  // namespace cipherbench::tuned
