# What the results mean on this card. These notes appear in this platform's report alone.
notes:
  - about: [thesis-claim-04, thesis-claim-05, thesis-fig-3.7, thesis-fig-3.8, cipherbench-ladder]
    text: >-
      On the H100, lite's cost comes from the cipher, which every access pays wherever its data lies.
      That is why selective padding, which relieves DRAM, saves little time. Runs with few busy threads,
      such as spmv, histo, bc and pagerank, cannot hide the cipher's latency. They are furthest above the
      ideal cipher, which counts only its throughput. Outside the harness, Nsight Compute showed the
      table lookups keeping the L1 cache near its peak in mm. Three further changes each gained under 2%
      on the mean: unrolling the rounds, decrypting only the wanted word in the last round, and
      reusing the block that a failed compare-and-swap returns.
  - about: [thesis-claim-03, thesis-fig-3.1, thesis-fig-3.6, thesis-tab-3.2, thesis-fig-3.9]
    text: >-
      The H100 has 50 MB of L2 cache, against 4 MB on the thesis's RTX 2080, so most of the thesis's
      inputs stay in it unless they are padded. The data of gridding, lbm and sad does not fit, but no
      kernel keeps DRAM busier than the multiprocessors, and several barely use either. So all count as bound by
      compute, and our model charges most of them almost nothing for PSSM.
  - about: [thesis-fig-3.5]
    text: >-
      On the H100, delaying the shuffle hides the wait for one load, but that wait is short beside the
      decryption that follows it.
  - about: [cipherbench-lite, cipherbench-aes]
    text: >-
      On the H100, tuned streams at the limit of shared memory's lookups, well below the speed of a
      copy. A kernel's own indexing and staging need the same units as the cipher, and so add to its
      time. On large inputs it is furthest from its floor on sssp, whose thousands of short rounds end in barriers and failed
      updates; on gridding, whose atomics each decrypt and encrypt; and on fw, whose tiles leave
      multiprocessors idle. At the thesis's sizes, many runs are too small to hide the cipher's
      latency, histo and pagerank wait on a few contended blocks, and the one tile size of mm and fw
      leaves most of the card idle.
  - about: [boostcom-claim-01, boostcom-claim-02, boostcom-fig-8]
    text: >-
      Of the four applications other than private_q, mlp and min have the least to pack, and gain
      least. In private_q the comparisons take a small share of the time, and the rest has no digit
      threads. Each time is one run. BoostCom and HElib had the same host and a build for AVX2 in all
      five, though only the records of private_q name their host.
  - about: [boostcom-claim-03, boostcom-claim-04, boostcom-claim-05, thesis-claim-34, thesis-claim-35, thesis-fig-4.9, boostcom-fig-8, boostcom-fig-9]
    text: >-
      HE-Booster's series and most of the intermediate ones ran on other hosts than HElib and the complete
      BoostCom. On mlp and img_col, which ran with and without packing on both, the later host seems
      1.4 to 1.8 times as fast. That is as much as HE-Booster's whole speedup, and may be why the
      slot manager appears to slow mlp. So only the complete BoostCom's speedup is a finding.
  - about: [boostcom-claim-08, boostcom-claim-09, boostcom-claim-10, boostcom-claim-11, boostcom-claim-12, thesis-fig-4.10, boostcom-fig-10]
    text: >-
      All eight series of a set ran one after another on one host, with a build of HElib for AVX2.
      HElib's time for one set has differed by up to two fifths between hosts, and the speedups
      differ with it. The speedup tends to grow with p, since the tests of the digits, which digit threads
      share, then take more of the time.
  - about: [boostcom-claim-08, thesis-fig-4.10, boostcom-fig-10]
    text: >-
      Plain offloading gives most of the GPU's gain. Plan reuse and the layout transformation each
      add about a tenth to both means, and account for most of the rest. Branch removal adds
      nothing that shows here, where the form without it filters on the host. Most times are one
      run on a shared host, so trust the means rather than the bars of one set. On p8-B, plain
      offloading took up to three tenths less time than the series that add one optimisation to it.
      No other set shows that, and we take it for a change in the host's speed.
  - about: [boostcom-claim-13, boostcom-claim-14]
    text: >-
      The kernels take nearly the same time with and without digit threads, so the busy share rises
      because the comparison ends sooner.
  - about: [cipherbench-headline, cipherbench-leaderboard]
    text: >-
      Cheddar, Phantom and HEonGPU were built with CUDA 12.8, for this card alone, and ran on another
      host than tuned. Cheddar's build file was changed only to name the card. HEonGPU had an
      older version of its random generator, which a multiplication does not use. Outside the harness,
      CUDA events on an H100 gave 398 us for Cheddar with 32-bit words at this modulus. On gme they
      gave 638 us for its 64-bit words, and 687 us for Phantom. Cheddar's bootstrapping took
      23.3 ms there, as it does here. On an H200, each library's multiplications in the harness took
      0.98 to 1.03 of the time in its own benchmark.
  - about: [cipherbench-offload, cipherbench-compare]
    text: >-
      Offloading single steps from our engine does not pay on this machine. The engine converts
      between sets of primes without big integers, so its host steps are far cheaper than HElib's.
      Each offloaded step adds two transfers, and gives up the steps that the engine fuses. The
      variant tuned avoids the transfers by keeping ciphertexts on the GPU. Without branch removal,
      boostcom's slow filter counts as busy time.
  - about: [neo-tab-6]
    text: >-
      OpenFHE's records on set H count one special prime where it takes two. Its log PQ is thus 60
      bits larger than they say, and its security about 2 bits lower. Its times are not affected.
  - about: [cipherbench-options]
    text: >-
      The defaults of cpu were measured twenty minutes before its other rows, perhaps on another
      host. Its row simd=avx512 takes the same path as the defaults, so set the others against that.
  - about: [cipherbench-applications]
    text: >-
      cuhelib ran on a slower host than HElib here, which understates its speedups.
      In mlp and img_col, about half of tuned's time is the key holder's decoding and encoding on the
      host. With digits=server, mlp needs no client, but takes several times as long.
  - about: [thesis-claim-36, thesis-claim-37, thesis-fig-5.6, thesis-fig-5.7]
    text: >-
      In software on the H100, compression does little for the network's time because most of the
      server's time goes to key switches, which are limited by arithmetic and latency rather than by
      bytes. It does shrink the network's device memory. The sum of operations gives the baseline
      more time than its whole run takes, so the two methods' speedups are not interchangeable.
  - about: [thesis-tab-5.6]
    text: >-
      On the H100, plain 32-bit words give most of what packing gives with 28-bit primes, so our
      choice of 28 bits flatters packing over a 64-bit baseline. Generating a value in kernel code costs more than
      loading it with 28-bit and 36-bit primes. The thesis's hardware generator would avoid that cost.
  - about: [thesis-claim-57, thesis-claim-60]
    text: >-
      On the H100, our TensorFHE's transform on the 8-bit tensor cores is slower than an ordinary
      one, and these two operations consist largely of transforms.
  - about: [neo-tab-5, neo-claim-01, neo-claim-02]
    text: >-
      The rows in the paper's form, on which the verdicts over TensorFHE rest, ran the present circuits.
      Those in our usual form, which give the answers against our best, ran earlier ones, so compare their HELR and ResNet times only with each
      other. Their ResNets have a cheaper ReLU, of degrees 7, 7 and 15 on a range for each layer,
      and on sets A to C their HELR bootstraps twice as often.
  - about: [neo-fig-17, gme-tab-8]
    text: >-
      The measured ResNets ran a cheaper ReLU than the present code and the papers, of degrees 7, 7
      and 15 on a range for each layer. They do less work, so their times are too short.
      The measured HELR bootstrapped twice as often as the present code, so its times are too long.
      Models run the present circuits.
  - about: [cipherbench-bootstrap, cipherbench-deep-stages]
    text: >-
      One bootstrapping on boot takes tuned about a millisecond longer than its kernels run. We put
      that down to the host, which queues the many short kernels of the low levels more slowly than
      the card runs them, but no trace has shown it.
  - about: [neo-claim-01, neo-claim-02, neo-claim-04, neo-tab-7]
    text: >-
      Memory bounds the paper's baseline here. By our count of their bytes, its three kernels run at
      over four fifths of the speed of a copy on set B, so their design leaves little to tune.
  - about: [neo-fig-14]
    text: >-
      KLSS has fewer transforms than the hybrid method but more products, which the printed kernels
      make dear. So it slows the baseline at first. Once Neo's other techniques are in, it is within a
      tenth of the hybrid method on set C: ahead on bootstrapping, and behind on HELR and ResNet-20.
  - about: [cipherbench-hoisting]
    text: >-
      Hoisting does nothing for plain KLSS, whose recovery of limbs replaces the transforms that it
      saves. Early diagonals remove about a third of a bootstrapping's transforms, but move more
      bytes. Even then neo on set C is behind its own hybrid method on set B without hoisting.
  - about: [neo-claim-03]
    text: >-
      The keys of sets D and E are so large that few fit our budget. Many rotations are therefore
      composed from others, which slows both sides.
  - about: [neo-claim-07, neo-claim-08, neo-fig-3]
    text: >-
      With each step as a kernel of its own, memory bandwidth limits both kinds of product on this
      card. FP64 then gains only as far as its pieces and partial products take fewer bytes.
  - about: [neo-claim-12]
    text: >-
      The miss favours Neo's technique, since tensor cores pay sooner than the paper says. neo keeps
      the paper's threshold, so at the top level of set C it runs the inner product on CUDA cores,
      although tensor cores are slightly faster there on this card.
  - about: [neo-claim-14]
    text: >-
      The rule for an ordering asks only for the winner. The optimum is flat on both cards, so this
      verdict is no evidence against the paper's choice.
  - about: [neo-claim-16, neo-fig-16]
    text: >-
      Set C's nine digits suit KLSS and are a poor choice for the hybrid method, which is much faster
      with set B's three. Both sets reach 128 bits. What KLSS on set C buys on this card is a smaller
      modulus, and so a wider margin of security.
  - about: [neo-fig-17]
    text: >-
      A batch of 32 is the largest of these that fits this card beside its keys. By our estimate, a
      bootstrapping of 64 ciphertexts would not fit.
  - about: [cipherbench-neo]
    text: >-
      A second stream gains nothing, because one kernel already fills this card. tuned uses tensor
      cores only for base conversion, and we have built no fused key switch without them.
  - about: [cipherbench-validation]
    text: >-
      The simulator is too fast on every operation of this card. It models element-wise operations at
      the speed of a copy, and one ciphertext is too little work to reach that. Key switching and
      rescaling err most: the profile shows that base conversion and a transform's row pass take much
      longer than modelled, because they wait for loads between their sums, while the microbenchmarks
      have their operands on the chip. Without the microbenchmark of base conversion, which was added
      after that profile, the error of rescaling is larger and the others hardly change.
  - about: [cipherbench-clusters]
    text: >-
      An NTT in distributed shared memory does not win on this card, so tuned keeps two launches.
      Another block's shared memory answers sooner than L2 but has much less bandwidth, and the form
      with two launches already passes its data through L2. One launch is ahead only for a single
      polynomial of gme-48, and there it is level with tuned.
  - about: [multigpu-claim-15, multigpu-fig-7]
    text: >-
      In the model, H100s on their own NVLink gain with every card. Two of them are still slower than
      tuned on one card, which multiplies in a little over half of multi_gpu's time.
  - about: [multigpu-fig-4]
    text: >-
      The measured rows copy within one H100, where starting the many small copies costs more than
      moving their bytes. They are not the times of several cards. Only the pinned copies cross
      PCIe as they would in a cluster, so only they can check the model.
