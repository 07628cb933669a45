// Warns of an embedded schedule, which a stock plan is about to erase.

module attributes {transform.with_named_sequence} {
  // expected-warning @below {{this schedule is erased without being run}}
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.yield
  }
}
