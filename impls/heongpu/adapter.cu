// cipherbench._heongpu: the user's HEonGPU, in CKKS and in BFV.
#include <heongpu/heongpu.hpp>
#include <optional>
#include <type_traits>

#include "peer.hpp"

namespace cipherbench::peer {
namespace {

using heongpu::Scheme;

/// Those of HEonGPU's example of `regular_bootstrapping_v2`.
constexpr int kCoeffToSlotLevels = 4, kReductionLevels = 8, kMainWeight = 192, kSparseWeight = 32;
/// Of the card's free memory. The pool grows as it must, and by default starts with nine tenths.
constexpr float kFirstPool = 0.05F;

template <Scheme S>
heongpu::HEContext<S> context_of(const Setup& setup) {
  // The harness estimates security itself, and labels a weak set.
  auto context = heongpu::GenHEContext<S>(heongpu::sec_level_type::none);
  context->set_poly_modulus_degree(setup.degree);
  context->set_coeff_modulus_values({setup.chain.begin(), setup.chain.end()},
                                    {setup.special.begin(), setup.special.end()});
  if constexpr (S == Scheme::BFV) context->set_plain_modulus(setup.plain_modulus);
  auto pool = heongpu::MemoryPoolConfig::Defaults();
  pool.initial_device_bytes.reset();
  pool.initial_device_fraction = kFirstPool;
  context->generate(pool);
  return context;
}

template <Scheme S>
class HEonGpu {
  static constexpr bool kIsCkks = S == Scheme::CKKS;

 public:
  using Slot = std::conditional_t<kIsCkks, std::complex<double>, std::uint64_t>;
  using Message = heongpu::HostVector<std::conditional_t<kIsCkks, Complex64, std::uint64_t>>;
  using Plain = heongpu::Plaintext<S>;
  using Cipher = heongpu::Ciphertext<S>;
  struct Keys {
    Keys(const heongpu::HEContext<S>& context, int weight)
        : secret(context, weight), open(context), relinearisation(context) {}
    heongpu::Secretkey<S> secret;
    heongpu::Publickey<S> open;
    heongpu::Relinkey<S> relinearisation;
  };

  explicit HEonGpu(const Setup& setup)
      : context_(context_of<S>(setup)),
        generator_(context_),
        encoder_(context_),
        operators_(context_, encoder_),
        limbs_(setup.chain.size()),
        depth_(limbs_ - setup.limbs),
        weight_(setup.bootstraps ? kMainWeight : setup.degree / 2),
        scale_(setup.scale) {
    if (setup.steps) steps_ = {setup.steps};
  }

  static cudaStream_t stream() { return cudaStreamLegacy; }

  /// The most that was taken from the pool, which is larger.
  std::size_t peak_bytes() const {
    using Counted = rmm::mr::statistics_resource_adaptor<rmm::mr::device_memory_resource>;
    auto* pool = heongpu::MemoryPool::instance().get_device_resource();
    return dynamic_cast<Counted&>(*pool).get_bytes_counter().peak;
  }

  Keys new_keys() {
    Keys keys(context_, weight_);
    generator_.generate_secret_key(keys.secret);
    generator_.generate_public_key(keys.open, keys.secret);
    generator_.generate_relin_key(keys.relinearisation, keys.secret);
    return keys;
  }

  void use(Keys& keys) {
    keys_.emplace(std::move(keys));
    encryptor_.emplace(context_, keys_->open);
    decryptor_.emplace(context_, keys_->secret);
    if (steps_.empty()) return;
    generator_.generate_galois_key(rotations_.emplace(context_, steps_), keys_->secret);
  }

  Plain encode(const Message& message) {
    Plain plain(context_);
    if constexpr (kIsCkks) {
      encoder_.encode(plain, message, scale_);
    } else {
      encoder_.encode(plain, message);
    }
    return plain;
  }

  Plain lowered(Plain& plain) { return dropped(std::move(plain)); }

  Cipher encrypt(Plain& plain) {
    Cipher x(context_);
    encryptor_->encrypt(x, plain);
    return dropped(std::move(x));
  }

  Message decrypt(Cipher& x) {
    Plain plain(context_);
    decryptor_->decrypt(plain, x);
    Message message;
    if constexpr (kIsCkks) {
      encoder_.decode(message, std::move(plain));
    } else {
      encoder_.decode(message, plain);
    }
    return message;
  }

  Cipher copy(const Cipher& x) { return x; }

  int limbs(const Cipher& x) {
    if constexpr (kIsCkks) return limbs_ - x.depth();
    return limbs_;
  }

  Cipher hadd(Cipher& x, Cipher& y) {
    operators_.add_inplace(x, y);
    return std::move(x);
  }

  Cipher padd(Cipher& x, Plain& y) {
    operators_.add_plain_inplace(x, y);
    return std::move(x);
  }

  Cipher pmult(Cipher& x, Plain& y) {
    operators_.multiply_plain_inplace(x, y);
    return std::move(x);
  }

  Cipher hmult(Cipher& x, Cipher& y) {
    operators_.multiply_inplace(x, y);
    operators_.relinearize_inplace(x, keys_->relinearisation);
    return std::move(x);
  }

  Cipher hrotate(Cipher& x) {
    operators_.rotate_rows_inplace(x, *rotations_, steps_.front());
    return std::move(x);
  }

 protected:
  template <class Operand>
  Operand dropped(Operand x) {
    if constexpr (kIsCkks) {
      for (int i = 0; i < depth_; ++i) operators_.mod_drop_inplace(x);
    }
    return x;
  }

  heongpu::HEContext<S> context_;
  heongpu::HEKeyGenerator<S> generator_;
  heongpu::HEEncoder<S> encoder_;
  heongpu::HEArithmeticOperator<S> operators_;
  int limbs_, depth_;
  /// How many of the secret's coefficients are not zero.
  int weight_;
  double scale_;
  /// Those that need a key.
  std::vector<int> steps_;
  std::optional<Keys> keys_;
  std::optional<heongpu::Galoiskey<S>> rotations_;
  std::optional<heongpu::HEEncryptor<S>> encryptor_;
  std::optional<heongpu::HEDecryptor<S>> decryptor_;
};

/// CKKS also rescales and bootstraps.
class Ckks : public HEonGpu<Scheme::CKKS> {
 public:
  explicit Ckks(const Setup& setup) : HEonGpu(setup), bootstraps_(setup.bootstraps) {
    if (!bootstraps_) return;
    using heongpu::EncodingMatrixConfig, heongpu::LinearTransformType;
    const int top = limbs_ - 1, reduction = top - kCoeffToSlotLevels;
    operators_.generate_bootstrapping_params_v2(
        scale_,
        {EncodingMatrixConfig(LinearTransformType::SLOTS_TO_COEFFS, reduction - kReductionLevels),
         heongpu::EvalModConfig(reduction),
         EncodingMatrixConfig(LinearTransformType::COEFFS_TO_SLOTS, top)});
    steps_ = operators_.bootstrapping_key_indexs();
  }

  void use(Keys& keys) {
    HEonGpu::use(keys);
    if (!bootstraps_) return;
    heongpu::Secretkey<Scheme::CKKS> sparse(context_, kSparseWeight);
    generator_.generate_secret_key_v2(sparse);
    generator_.generate_switch_key(to_sparse_.emplace(context_), sparse, keys_->secret);
    generator_.generate_switch_key(to_dense_.emplace(context_), keys_->secret, sparse);
  }

  Cipher rescale(Cipher& x) {
    operators_.rescale_inplace(x);
    return std::move(x);
  }

  Cipher bootstrap(Cipher& x) {
    return operators_.regular_bootstrapping_v2(x, *rotations_, keys_->relinearisation, &*to_sparse_,
                                               &*to_dense_);
  }

 private:
  bool bootstraps_;
  std::optional<heongpu::Switchkey<Scheme::CKKS>> to_sparse_, to_dense_;
};

}  // namespace

NB_MODULE(_heongpu, module) {
  bind<Ckks>(module, "Ckks")
      .def("rescale", &Ckks::rescale, FromItsPool())
      .def("bootstrap", &Ckks::bootstrap, FromItsPool());
  bind<HEonGpu<Scheme::BFV>>(module, "Bfv");
}

}  // namespace cipherbench::peer
