#include "kernels.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "cipherbench/backend.hpp"

namespace nb = nanobind;

namespace cipherbench {
namespace {

void bind_plans(nb::module_& m) {
  nb::enum_<Operator>(m, "Operator")
      .value("add", Operator::add)
      .value("subtract", Operator::subtract)
      .value("multiply", Operator::multiply);
  nb::enum_<Distribution>(m, "Distribution")
      .value("uniform", Distribution::uniform)
      .value("ternary", Distribution::ternary)
      .value("noise", Distribution::noise);

  const nb::class_<Conversion> conversion(m, "Conversion");
  const nb::class_<Division> division(m, "Division");
  const nb::class_<Recovery> recovery(m, "Recovery");
  const nb::class_<ProductPlan> product(m, "ProductPlan");
  nb::class_<KlssPlan>(m, "KlssPlan").def_prop_ro("first_recovery", [](const KlssPlan& plan) {
    return &plan.key_digits[0].recovery;
  });
  nb::class_<KeySwitchPlan>(m, "KeySwitchPlan")
      .def_prop_ro("klss", [](const KeySwitchPlan& plan) { return plan.klss.get(); })
      .def_ro("extended", &KeySwitchPlan::extended)
      .def_prop_ro("digits", [](const KeySwitchPlan& plan) { return plan.digits.size(); });
  nb::class_<Planner>(m, "Planner")
      .def("extension", &Planner::extension, nb::rv_policy::reference_internal)
      .def("division", &Planner::division, nb::rv_policy::reference_internal)
      .def("product", &Planner::product, nb::rv_policy::reference_internal)
      .def("key_switch", &Planner::key_switch, nb::rv_policy::reference_internal)
      .def("hoisting", &Planner::hoisting, nb::rv_policy::reference_internal)
      .def("one_digit", &Planner::one_digit, nb::rv_policy::reference_internal);
}

void lift(Backend& backend, const Polys& out,
          const nb::ndarray<const i64, nb::c_contig, nb::device::cpu>& integers) {
  require(integers.size() == out.count() * backend.ring().limb_size(),
          "the array does not fit the polynomials");
  backend.lift(out, {integers.data(), integers.size()});
}

void encode(Backend& backend, const Polys& out, const SlotArray& slots, double scale) {
  require(2 * slots.size() == out.count() * backend.ring().limb_size(),
          "the array does not fit the polynomials");
  backend.encode(out, slots_of(slots), scale);
}

void tensor_sum(Backend& backend, const Polys& out, const std::vector<Polys>& a,
                const std::vector<Polys>& b, const std::vector<Polys>& xs,
                const std::vector<i64>& weights) {
  backend.tensor_sum(out, a, b, xs, weights);
}

void convolve(Backend& backend, const Polys& out, const Polys& x,
              const Array<const int, 2>& windows, const Array<const i64, 3>& weights,
              const Array<const u64, 3>& shifts) {
  backend.convolve(out, x, filters_of(windows, weights, shifts));
}

void rotated_sums(Backend& backend, const Polys& out, const Polys& digits, const Polys& lifted,
                  const Terms& terms, const KeySwitchPlan& plan, bool first) {
  backend.rotated_sums(out, digits, lifted, diagonals_of(terms), plan, first);
}

void sample(Backend& backend, const Polys& out, Distribution distribution, u64 stream) {
  backend.sample(out, {{{1, 2, 3, 4, 5, 6, 7, 8}}, stream, distribution});
}

void affine(Backend& backend, const Polys& out, const Polys& x, const std::vector<u64>& factors,
            const std::vector<u64>& shifts) {
  backend.affine(out, x, {factors, shifts});
}

void weighted_sum(Backend& backend, const Polys& out, const std::vector<Polys>& xs,
                  const std::vector<i64>& weights) {
  backend.weighted_sum(out, xs, weights);
}

void multiply_accumulate(Backend& backend, const Polys& out, const std::vector<Polys>& xs,
                         const std::vector<Polys>& plains, bool first) {
  backend.multiply_accumulate(out, xs, plains, first);
}

}  // namespace

void bind_kernels(nb::module_& m) {
  bind_plans(m);
  nb::class_<Backend>(m, "Backend")
      .def_prop_ro("planner", &Backend::planner)
      .def("lift", lift)
      .def("encode", encode)
      .def("sample", sample)
      .def("copy", &Backend::copy)
      .def("forward", &Backend::forward)
      .def("inverse", &Backend::inverse)
      .def("combine", &Backend::combine)
      .def("affine", affine)
      .def("automorphism", &Backend::automorphism)
      .def("convert", &Backend::convert)
      .def("add_plain", &Backend::add_plain)
      .def("weighted_sum", weighted_sum)
      .def("multiply_accumulate", multiply_accumulate)
      .def("tensor", &Backend::tensor)
      .def("tensor_sum", tensor_sum)
      .def("scaled_tensor", &Backend::scaled_tensor)
      .def("scale_and_round", &Backend::scale_and_round)
      .def("scaled_multiply", &Backend::scaled_multiply)
      .def("repartition", &Backend::repartition)
      .def("convolve", convolve)
      .def("rotated_product", &Backend::rotated_product)
      .def("rotated_sums", rotated_sums)
      .def("mod_up", &Backend::mod_up)
      .def("inner_product", &Backend::inner_product)
      .def("key_product", &Backend::key_product)
      .def("giant_step", &Backend::giant_step)
      .def("extend", &Backend::extend)
      .def("recover", &Backend::recover)
      .def("divide_coefficients", &Backend::divide_coefficients)
      .def("key_matrix", &Backend::key_matrix)
      .def("divide", &Backend::divide)
      .def("switch_key", &Backend::switch_key)
      .def("multiply", &Backend::multiply)
      .def("rotate", &Backend::rotate);
}

}  // namespace cipherbench
