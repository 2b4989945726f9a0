// The Python face of the engine: cipherbench._engine.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <bit>
#include <cstring>
#include <mutex>

#include "cipherbench/client.hpp"
#include "cipherbench/forks.hpp"
#include "cipherbench/host_transform.hpp"
#include "cipherbench/plugin.hpp"
#include "cipherbench/server.hpp"
#include "cipherbench/trace.hpp"
#include "kernels.hpp"

namespace nb = nanobind;
using namespace nb::literals;

namespace cipherbench {
namespace {

/// One backend with its key holder and its operations. Python threads take turns at it.
struct Engine : Client, Server {
  Engine(std::shared_ptr<Backend> owned, const Seed& public_seed, const Seed& secret_seed,
         int threads, std::size_t scratch_bytes)
      : Client(*owned, public_seed, secret_seed, threads),
        Server(*owned, scratch_bytes),
        backend(std::move(owned)) {}

  /// Runs `work` without the GIL.
  template <class Work>
  auto run(const Work& work) {
    const nb::gil_scoped_release release;
    const ForkBarrier barrier;
    const std::scoped_lock lock(turn);
    return work();
  }

  TracingBackend& tracer() const {
    auto* tracing = dynamic_cast<TracingBackend*>(backend.get());
    require(tracing != nullptr, "this backend does not trace");
    return *tracing;
  }

  std::shared_ptr<Backend> backend;
  std::mutex turn;
};

template <class Result, class Owner, class... Arguments>
auto in_turn(Result (Owner::*method)(Arguments...)) {
  return [method](Engine& engine, Arguments... arguments) {
    return engine.run([&] {
      if constexpr (std::is_same_v<Owner, Backend>) {
        return (*engine.backend.*method)(arguments...);
      } else {
        return (engine.*method)(arguments...);
      }
    });
  };
}

void construct(Engine* self, const std::optional<std::string>& library, const Ring& ring,
               const Recipe& recipe, const std::map<std::string, std::string>& options, int threads,
               const nb::bytes& seed, std::size_t scratch_bytes) {
  Seed seeds[2];
  require(seed.size() == sizeof seeds, "the seed must be 64 bytes");
  require(threads > 0, "threads must be positive");
  std::memcpy(seeds, seed.data(), sizeof seeds);
  new (self) Engine(library ? load_backend(*library, ring, recipe, {threads, options})
                            : std::make_shared<TracingBackend>(ring, recipe),
                    seeds[0], seeds[1], threads, scratch_bytes);
}

Polys upload(Engine& engine, const Array<const u64, 3>& residues, const Basis& basis) {
  const Ring& ring = engine.backend->ring();
  ring.check(basis);
  require(residues.shape(0) > 0 && residues.shape(1) == basis.size() &&
              residues.shape(2) == ring.limb_size(),
          "residues must be indexed [polynomial][limb][position]");
  return engine.run([&] {
    Polys out = engine.backend->allocate(basis, static_cast<int>(residues.shape(0)));
    engine.backend->upload(out, flat(residues));
    return out;
  });
}

void download(Engine& engine, const Array<u64, 3>& out, const Polys& x) {
  require(out.size() == engine.backend->ring().limb_size() * x.count() * x.limbs(),
          "the array does not fit the polynomials");
  engine.run([&] { engine.backend->download(flat(out), x); });
}

void overwrite(Engine& engine, const Polys& out, const Polys& x) {
  require(out.basis() == x.basis() && out.count() == x.count(), "the polynomials differ in shape");
  engine.run([&] { engine.backend->copy(out, x); });
}

Polys encode(Engine& engine, const Array<const i64, 3>& words, const Basis& basis) {
  return engine.run(
      [&] { return engine.encode(flat(words), static_cast<int>(words.shape(1)), basis); });
}

void decrypt(Engine& engine, const Array<double, 2>& values, const Array<u64, 2>& remainders,
             const Polys& x, const Polys& secret) {
  require(remainders.size() == 0 || remainders.size() == values.size(), "the arrays differ");
  engine.run([&] { engine.decrypt(flat(values), flat(remainders), x, secret); });
}

void decrypt_slots(Engine& engine, const Array<std::complex<double>, 2>& slots, const Polys& x,
                   const Polys& secret, double scale) {
  const std::span out(reinterpret_cast<Slot*>(slots.data()), slots.size());
  engine.run([&] { engine.decrypt_slots(out, x, secret, scale); });
}

std::vector<double> norms(Engine& engine, const Array<const double, 2>& coefficients) {
  require(coefficients.shape(1) == engine.backend->ring().limb_size(),
          "coefficients must fill whole polynomials");
  return engine.run([&] { return engine.backend->norms(flat(coefficients)); });
}

Polys encode_slots(Engine& engine, const SlotArray& slots, double scale, const Basis& basis) {
  return engine.run([&] { return engine.encode_slots(slots_of(slots), scale, basis); });
}

Polys convolve(Engine& engine, const Polys& x, const Array<const int, 2>& windows,
               const Array<const i64, 3>& weights, const Array<const u64, 3>& shifts) {
  return engine.run([&] { return engine.convolve(x, filters_of(windows, weights, shifts)); });
}

using Keyed = std::vector<std::tuple<u32, std::optional<Polys>>>;

std::vector<Rotation> rotations_of(const Keyed& keyed) {
  std::vector<Rotation> rotations;
  for (const auto& [galois, key] : keyed) rotations.push_back({galois, key});
  return rotations;
}

Polys rotations(Engine& engine, const Polys& x, const Keyed& keyed) {
  return engine.run([&] { return engine.rotations(x, rotations_of(keyed)); });
}

Polys linear_transform(Engine& engine, const Polys& x, const Terms& terms, const Basis& target,
                       const Keyed& giants) {
  return engine.run([&] {
    return engine.linear_transform(x, diagonals_of(terms), target, rotations_of(giants));
  });
}

Polys raised_transform(Engine& engine, const Polys& x, const Terms& terms, const Basis& factor,
                       const Basis& target) {
  return engine.run(
      [&] { return engine.raised_transform(x, diagonals_of(terms), factor, target); });
}

/// Transforms each row in place, modulo a prime that need not be one of a ring's.
template <auto Direction>
void transform_rows(const HostTransform& transform, const Array<u64, 2>& rows) {
  require(rows.shape(1) == transform.degree(), "rows must have the transform's length");
  for (std::size_t start = 0; start < rows.size(); start += transform.degree()) {
    (transform.*Direction)(rows.data() + start, rows.data() + start);
  }
}

void bind_values(nb::module_& m) {
  const nb::exception<Unavailable> unavailable(m, "Unavailable", PyExc_RuntimeError);

  nb::class_<Ring>(m, "Ring")
      .def(nb::init<u32, const std::vector<u64>&>(), "order"_a, "primes"_a)
      .def_prop_ro("limb_size", &Ring::limb_size);

  nb::class_<Recipe>(m, "Recipe")
      .def(nb::init<Basis, std::vector<Basis>, u64, bool, bool, Basis, std::vector<Basis>, u64,
                    Basis>(),
           "special"_a, "digits"_a, "plain_modulus"_a, "centred_digits"_a, "centred_rounding"_a,
           "auxiliary"_a = Basis{}, "key_digits"_a = std::vector<Basis>{}, "message_modulus"_a = 0,
           "extension"_a = Basis{});

  nb::class_<Polys>(m, "Polys")
      .def_prop_ro("count", &Polys::count)
      .def_prop_ro("basis", &Polys::basis)
      .def_prop_ro("spacing", &Polys::spacing)
      .def("range", &Polys::range)
      .def("part", &Polys::part)
      .def("on", &Polys::on);

  nb::class_<Footprint>(m, "Footprint")
      .def_ro("bytes", &Footprint::bytes)
      .def_ro("deferred", &Footprint::deferred);

  nb::class_<HostTransform>(m, "HostTransform")
      .def("__init__",
           [](HostTransform* self, u64 prime, u32 order) {
             require(order >= 4 && std::has_single_bit(order) && prime > 1 && prime % order == 1 &&
                         std::bit_width(prime) <= kMaxPrimeBits,
                     "the prime must be 1 modulo the order, a power of two");
             const Modulus modulus = Modulus::of(prime);
             new (self)
                 HostTransform(modulus, smallest_root(modulus, order), std::countr_zero(order) - 1);
           })
      .def("forward", transform_rows<&HostTransform::forward>, "rows"_a.noconvert())
      .def("inverse", transform_rows<&HostTransform::inverse>, "rows"_a.noconvert());

  using Node = TracingBackend::Node;
  nb::class_<Node>(m, "Node")
      .def_ro("operation", &Node::operation)
      .def_ro("stage", &Node::stage)
      .def_ro("limbs", &Node::limbs)
      .def_ro("terms", &Node::terms)
      .def_ro("bytes", &Node::bytes)
      .def_ro("inputs", &Node::inputs);
}

void bind_engine(nb::module_& m) {
  nb::class_<Engine>(m, "Engine")
      .def("__init__", construct, "library"_a.none(), "ring"_a, "recipe"_a, "options"_a,
           "threads"_a, "seed"_a, "scratch_bytes"_a)
      .def_prop_ro("backend", [](Engine& engine) -> Backend& { return *engine.backend; })
      .def("upload", upload)
      .def("download", download, "out"_a.noconvert(), "x"_a)
      .def("overwrite", overwrite)
      .def("secret_key", in_turn(&Client::secret_key))
      .def("sparse_secret_key", in_turn(&Client::sparse_secret_key))
      .def("small_switching_key", in_turn(&Client::small_switching_key))
      .def("raising_key", in_turn(&Client::raising_key))
      .def("public_key", in_turn(&Client::public_key))
      .def("switching_key", in_turn(&Client::switching_key))
      .def("relinearisation_key", in_turn(&Client::relinearisation_key))
      .def("galois_key", in_turn(&Client::galois_key))
      .def("encode", encode)
      .def("encode_slots", encode_slots)
      .def("encrypt_secret", in_turn(&Client::encrypt_secret))
      .def("encrypt_public", in_turn(&Client::encrypt_public))
      .def("decrypt", decrypt, "values"_a.noconvert(), "remainders"_a.noconvert(), "x"_a,
           "secret"_a)
      .def_prop_ro("decodes", [](const Engine& engine) { return engine.backend->decodes(); })
      .def("decrypt_slots", decrypt_slots, "slots"_a.noconvert(), "x"_a, "secret"_a, "scale"_a)
      .def("forward", in_turn(&Server::forward))
      .def("inverse", in_turn(&Server::inverse))
      .def("repartition", in_turn(&Server::repartition))
      .def("stack", in_turn(&Server::stack))
      .def("add", in_turn(&Server::add))
      .def("subtract", in_turn(&Server::subtract))
      .def("add_plain", in_turn(&Server::add_plain))
      .def("multiply_plain", in_turn(&Server::multiply_plain))
      .def("scale", in_turn(&Server::scale))
      .def("weighted_sum", in_turn(&Server::weighted_sum))
      .def("multiply", in_turn(&Server::multiply))
      .def("sum_of_products", in_turn(&Server::sum_of_products), "a"_a, "b"_a, "key"_a, "target"_a,
           "xs"_a = std::vector<Polys>{}, "weights"_a = std::vector<i64>{})
      .def("dot_plain", in_turn(&Server::dot_plain))
      .def("convolve", convolve)
      .def("add_in_place", in_turn(&Server::add_in_place))
      .def("switch_small_key", in_turn(&Server::switch_small_key))
      .def("rotations", rotations)
      .def("switch_key", in_turn(&Server::switch_key))
      .def("rotate", in_turn(&Server::rotate))
      .def("decompose_key", in_turn(&Server::decompose_key))
      .def("linear_transform", linear_transform, "x"_a, "terms"_a, "target"_a, "giants"_a = Keyed{})
      .def("raised_transform", raised_transform)
      .def("switch_modulus", in_turn(&Server::switch_modulus))
      .def("raise_modulus", in_turn(&Server::raise_modulus))
      .def("norms", norms)
      .def("synchronize", in_turn(&Backend::synchronize))
      .def("mark", in_turn(&Backend::mark))
      .def("intervals", in_turn(&Backend::intervals))
      .def("begin_stage", in_turn(&Backend::begin_stage))
      .def("end_stage", in_turn(&Backend::end_stage))
      .def("statistics", in_turn(&Backend::statistics))
      .def("footprint", in_turn(&Backend::footprint))
      .def("ceilings", in_turn(&Backend::ceilings))
      .def("description", [](const Engine& engine) { return engine.backend->description(); })
      .def("reset_trace", [](Engine& engine) { engine.run([&] { engine.tracer().reset(); }); })
      .def("graph", [](Engine& e) { return e.run([&] { return e.tracer().graph(); }); });
}

}  // namespace
}  // namespace cipherbench

NB_MODULE(_engine, m) {
  cipherbench::bind_values(m);
  cipherbench::bind_kernels(m);
  cipherbench::bind_engine(m);
}
