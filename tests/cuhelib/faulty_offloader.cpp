// The offloader of LIBRARY, with one wrong value in the step that FAULTY_STEP names.
#include <cstdlib>

#include "loader.hpp"

using namespace cipherbench;
using namespace cipherbench::cuhelib;

namespace {

class Faulty final : public Offloader {
 public:
  Faulty(const HostRing& ring, const Settings& settings)
      : right_(load_offloader(LIBRARY, ring, settings)), step_(std::getenv("FAULTY_STEP")) {}

  void forward(int prime, std::span<u64> row, std::span<const u64> x) override {
    right_->forward(prime, row, x);
    if (step_ == "forward") row.back() ^= 1;
  }
  void inverse(int prime, std::span<u64> x, std::span<const u64> row) override {
    right_->inverse(prime, x, row);
    if (step_ == "inverse") x.back() ^= 1;
  }
  void dft(std::span<Complex> out, std::span<const Complex> x) override {
    right_->dft(out, x);
    if (step_ == "dft") out.back() *= 1.00001;
  }
  void combine(Operator op, const Matrices<u64>& a, const Matrices<const u64>& b,
               const ForEach& for_each) override {
    right_->combine(op, a, b, for_each);
    if (step_ == "combine") *a.rows.back() ^= 1;
  }
  void key_product(const Matrices<u64>& sums, const Matrices<const u64>& digits,
                   const ResidentKey& key, const ForEach& for_each) override {
    right_->key_product(sums, digits, key, for_each);
    if (step_ == "key_product") *sums.rows.back() ^= 1;
  }

  std::size_t degree() const override { return right_->degree(); }
  std::unique_ptr<ResidentKey> keep(const Matrices<const u64>& key) override {
    return right_->keep(key);
  }
  std::map<std::string, double> statistics() override { return {}; }
  void begin_range(const char* /*name*/) override {}
  void end_range() override {}

 private:
  std::unique_ptr<Offloader> right_;
  std::string step_;
};

}  // namespace

extern "C" Offloader* cipherbench_make_offloader(const HostRing& ring, const Settings& settings) {
  return new Faulty(ring, settings);
}
