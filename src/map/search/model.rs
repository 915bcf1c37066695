//! A small neural network that turns the features of a file or a symbol into a logit.

/// The number of hidden units.
pub const HIDDEN: usize = 32;

/// The features of one candidate, by name and in the order of the model's inputs.
pub type Features = Vec<(&'static str, f32)>;

/// A linear model, plus one hidden layer of rectified units. `tests/ranking/fit.py` fits it.
pub struct Model {
    /// Each feature's name, its linear weight, and its weight in each hidden unit.
    pub inputs: &'static [(&'static str, f32, [f32; HIDDEN])],
    pub biases: [f32; HIDDEN],
    pub outputs: [f32; HIDDEN],
}

impl Model {
    pub fn logit(&self, features: &Features) -> f32 {
        debug_assert!(
            features.iter().map(|feature| feature.0).eq(self.inputs.iter().map(|input| input.0)),
            "the features have changed, so the weights must be fitted again"
        );
        let mut linear = 0.0;
        let mut hidden = self.biases;
        for ((_, value), (_, weight, weights)) in features.iter().zip(self.inputs) {
            linear += value * weight;
            hidden.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += value * weight);
        }
        linear + hidden.iter().zip(self.outputs).map(|(sum, out)| sum.max(0.0) * out).sum::<f32>()
    }
}

/// Turns logits into probabilities that sum to one.
pub fn softmax(logits: Vec<f32>) -> Vec<f32> {
    let best = logits.iter().copied().fold(f32::MIN, f32::max);
    let odds = || logits.iter().map(|logit| (logit - best).exp());
    let sum: f32 = odds().sum();
    odds().map(|odds| odds / sum).collect()
}
