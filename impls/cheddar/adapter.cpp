// cipherbench._cheddar: the user's Cheddar, with 32-bit and with 64-bit words.
#include <UserInterface.h>
#include <extension/BootContext.h>

#include <memory>

#include "peer.hpp"

namespace cipherbench::peer {
namespace {

/// Those of Cheddar's own sets.
constexpr int kCoeffToSlotLevels = 4, kSlotToCoeffLevels = 3;

/// For each level, how many main primes and how many terminal ones it has.
using Levels = std::vector<std::pair<int, int>>;

cheddar::BootParameter boot_parameter(const Levels& levels) {
  return {static_cast<int>(levels.size()) - 1, kCoeffToSlotLevels, kSlotToCoeffLevels};
}

/// The chain starts with the terminal primes, in reverse.
template <class Word>
cheddar::Parameter<Word> parameter_of(const Setup& setup, const Levels& levels) {
  const auto first_main = setup.chain.begin() + levels.back().second;
  return {__builtin_ctz(setup.degree),
          setup.scale,
          setup.bootstraps ? boot_parameter(levels).GetStCStartLevel() : 0,
          levels,
          std::vector<Word>(first_main, setup.chain.end()),
          std::vector<Word>(setup.special.begin(), setup.special.end()),
          std::vector<Word>(std::make_reverse_iterator(first_main), setup.chain.rend())};
}

template <class Word>
class Cheddar {
 public:
  using Slot = std::complex<double>;
  using Message = std::vector<Slot>;
  using Plain = cheddar::Plaintext<Word>;
  using Cipher = cheddar::Ciphertext<Word>;
  struct Keys {
    std::shared_ptr<cheddar::UserInterface<Word>> client;
  };

  explicit Cheddar(const Setup& setup)
      : parameter_(parameter_of<Word>(setup, setup.get<Levels>("levels"))),
        scale_(setup.scale),
        steps_(setup.steps) {
    while (parameter_.LevelToNP(level_).GetNumQ() != setup.limbs) ++level_;
    if (!setup.bootstraps) {
      parameter_.SetSparseHammingWeight(parameter_.GetDenseHammingWeight());  // So it has none.
      context_ = cheddar::Context<Word>::Create(parameter_);
      return;
    }
    boot_ =
        cheddar::BootContext<Word>::Create(parameter_, boot_parameter(parameter_.level_config_));
    context_ = boot_;
    boot_->PrepareEvalMod();
    boot_->PrepareEvalSpecialFFT(slots());
  }

  static cudaStream_t stream() { return cudaStreamLegacy; }
  std::size_t peak_bytes() const { return bytes_in_use(); }

  Keys new_keys() { return {std::make_shared<cheddar::UserInterface<Word>>(context_)}; }

  void use(const Keys& keys) {
    client_ = keys.client;
    if (steps_) client_->PrepareRotationKey(steps_, parameter_.max_level_);
    if (boot_) {
      cheddar::EvkRequest request;
      boot_->AddRequiredRotations(request, slots());
      client_->PrepareRotationKey(request);
    }
  }

  Plain encode(const Message& message) {
    return made<Plain>([&](Plain& x) { context_->encoder_.Encode(x, level_, scale_, message); });
  }

  Plain lowered(Plain& plain) { return std::move(plain); }

  Cipher encrypt(const Plain& plain) {
    return made([&](Cipher& x) { client_->Encrypt(x, plain); });
  }

  Message decrypt(const Cipher& x) {
    const auto plain = made<Plain>([&](Plain& z) { client_->Decrypt(z, x); });
    return made<Message>([&](Message& z) { context_->encoder_.Decode(z, plain); });
  }

  Cipher copy(const Cipher& x) {
    return made([&](Cipher& z) { context_->Copy(z, x); });
  }

  int limbs(const Cipher& x) { return x.GetNP().GetNumQ(); }

  Cipher hadd(const Cipher& x, const Cipher& y) {
    return made([&](Cipher& z) { context_->Add(z, x, y); });
  }

  Cipher padd(const Cipher& x, const Plain& y) {
    return made([&](Cipher& z) { context_->Add(z, x, y); });
  }

  Cipher pmult(const Cipher& x, const Plain& y) {
    return made([&](Cipher& z) { context_->Mult(z, x, y); });
  }

  Cipher hmult(const Cipher& x, const Cipher& y) {
    const auto& key = client_->GetMultiplicationKey();
    return made([&](Cipher& z) { context_->HMult(z, x, y, key, /*rescale=*/false); });
  }

  Cipher hrotate(const Cipher& x) {
    return made([&](Cipher& z) { context_->HRot(z, x, client_->GetRotationKey(steps_), steps_); });
  }

  Cipher rescale(const Cipher& x) {
    return made([&](Cipher& z) { context_->Rescale(z, x); });
  }

  Cipher bootstrap(const Cipher& x) {
    return made([&](Cipher& z) { boot_->Boot(z, x, client_->GetEvkMap()); });
  }

 private:
  /// Cheddar writes each result into its first argument.
  template <class Result = Cipher, class Write>
  static Result made(Write write) {
    Result result;
    write(result);
    return result;
  }

  int slots() const { return parameter_.degree_ / 2; }

  cheddar::Parameter<Word> parameter_;
  double scale_;
  int steps_, level_ = 0;
  cheddar::ContextPtr<Word> context_;
  std::shared_ptr<cheddar::BootContext<Word>> boot_;
  std::shared_ptr<cheddar::UserInterface<Word>> client_;
};

template <class Library>
void add(nb::module_& module, const char* name) {
  bind<Library>(module, name)
      .def("rescale", &Library::rescale, FromItsPool())
      .def("bootstrap", &Library::bootstrap, FromItsPool());
}

}  // namespace

NB_MODULE(_cheddar, module) {
  add<Cheddar<std::uint32_t>>(module, "Words32");
  add<Cheddar<std::uint64_t>>(module, "Words64");
}

}  // namespace cipherbench::peer
