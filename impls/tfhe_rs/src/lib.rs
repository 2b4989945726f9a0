//! As much of TFHE-rs's integer API as the adapter times. Each call takes a whole batch, and
//! spreads it over rayon's threads as the library's throughput benchmarks do.

use pyo3::prelude::*;

#[pymodule]
mod cipherbench_tfhe {
    use pyo3::prelude::*;
    use rayon::prelude::*;
    use tfhe::integer::prelude::ServerKeyDefaultCMux;
    use tfhe::integer::{ClientKey, RadixCiphertext, ServerKey};
    use tfhe::shortint::parameters::PARAM_MESSAGE_2_CARRY_2_KS32_PBS_TUNIFORM_2M128 as PARAMETERS;

    #[pymodule_export]
    const SOURCE: &str = include_str!("lib.rs");
    #[pymodule_export]
    const VERSION: &str = env!("TFHE_VERSION");
    #[pymodule_export]
    const COMPILER: &str = env!("COMPILER");
    #[pymodule_export]
    const FLAGS: &str = env!("FLAGS");
    #[pymodule_export]
    const PROFILE: &str = env!("PROFILE");
    #[pymodule_export]
    const PARAMETER_SET: &str = "PARAM_MESSAGE_2_CARRY_2_KS32_PBS_TUNIFORM_2M128";
    #[pymodule_export]
    const LOG_FAILURE: f64 = PARAMETERS.log2_p_fail;

    /// A batch of encrypted unsigned integers.
    #[pyclass(frozen)]
    struct Integers(Vec<RadixCiphertext>);

    #[pymethods]
    impl Integers {
        /// The serialised size of the first.
        fn bytes(&self) -> Option<u64> {
            bincode::serialized_size(self.0.first()?).ok()
        }
    }

    /// The client's secret key, and the key with which the server bootstraps.
    #[pyclass(frozen)]
    struct Keys {
        client: ClientKey,
        server: ServerKey,
    }

    #[pymethods]
    impl Keys {
        #[new]
        fn new() -> Self {
            let client = ClientKey::new(PARAMETERS);
            let server = ServerKey::new_radix_server_key(&client);
            Self { client, server }
        }

        fn secret_bytes(&self) -> Option<u64> {
            bincode::serialized_size(&self.client).ok()
        }

        fn server_bytes(&self) -> Option<u64> {
            bincode::serialized_size(&self.server).ok()
        }

        fn encrypt(&self, values: Vec<u64>, bits: u32) -> Integers {
            let blocks = bits.div_ceil(PARAMETERS.message_modulus.0.ilog2()) as usize;
            let each = values.into_par_iter();
            Integers(each.map(|v| self.client.encrypt_radix(v, blocks)).collect())
        }

        fn decrypt(&self, x: &Integers) -> Vec<u64> {
            let each = x.0.par_iter();
            each.map(|x| self.client.decrypt_radix(x)).collect()
        }

        /// Whether each of `a` is less than its partner in `b`, as an integer of one block.
        fn less_than(&self, a: &Integers, b: &Integers) -> Integers {
            let pairs = a.0.par_iter().zip(&b.0);
            let answers = pairs.map(|(a, b)| self.server.lt_parallelized(a, b));
            Integers(answers.map(|x| x.into_radix(1, &self.server)).collect())
        }

        /// The least of each run of `count` integers, by a tournament.
        fn minima(&self, x: &Integers, count: usize) -> Integers {
            Integers(x.0.par_chunks(count).map(|run| self.least(run)).collect())
        }

        /// Applies a sorting network. The pairs of places in one layer must not overlap.
        fn sort(&self, x: &Integers, layers: Vec<Vec<(usize, usize)>>) -> Integers {
            let mut x = x.0.clone();
            for layer in layers {
                let pairs = layer.par_iter().map(|&(i, j)| self.ordered(&x[i], &x[j]));
                for (pair, (i, j)) in pairs.collect::<Vec<_>>().into_iter().zip(layer) {
                    (x[i], x[j]) = pair;
                }
            }
            Integers(x)
        }
    }

    impl Keys {
        fn least(&self, run: &[RadixCiphertext]) -> RadixCiphertext {
            if let [only] = run {
                return only.clone();
            }
            let (left, right) = run.split_at(run.len() / 2);
            let (a, b) = rayon::join(|| self.least(left), || self.least(right));
            self.server.min_parallelized(&a, &b)
        }

        fn ordered(
            &self,
            a: &RadixCiphertext,
            b: &RadixCiphertext,
        ) -> (RadixCiphertext, RadixCiphertext) {
            let is_reversed = self.server.lt_parallelized(b, a);
            self.server.flip_parallelized(&is_reversed, a, b)
        }
    }
}
