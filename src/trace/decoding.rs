//! The built-in workload.

use super::{Builder, Trace};
use crate::{
    DType::{self, Bool, F32, I64},
    Flags, ShapeBuf,
};

const LAYERS: usize = 6;
const HEADS: i64 = 12;
const HEAD: i64 = 64;
const WIDTH: i64 = HEADS * HEAD;
const VOCABULARY: i64 = 50_257;
/// Prompt tokens and generated tokens of each request.
const PROMPTS: [(i64, i64); 8] =
    [(12, 96), (140, 64), (33, 128), (380, 80), (72, 112), (251, 48), (9, 160), (190, 96)];

impl Trace {
    /// A synthetic trace: the tensors of a six-layer, GPT-2-sized transformer that decodes eight
    /// prompts with a key-value cache. Most shapes recur, and each new context length adds a few.
    pub fn transformer_decoding() -> Self {
        let mut builder = Builder::default();
        for (prompt, generated) in PROMPTS {
            builder.forward_pass(prompt, prompt);
            (1..generated).for_each(|step| builder.forward_pass(1, prompt + step));
        }
        builder.trace
    }
}

impl Builder {
    fn dense(&mut self, dtype: DType, dims: &[i64]) {
        self.push(&ShapeBuf::new(dtype, dims).expect("the model's dims are small"));
    }

    fn view(&mut self, dims: &[i64], strides: &[i64]) {
        let shape = ShapeBuf::strided(F32, dims, strides).expect("the model's dims are small");
        self.push(&shape.with_flags(Flags::VIEW));
    }

    fn linear(&mut self, tokens: i64, from: i64, to: i64) {
        self.view(&[tokens, from], &[from, 1]);
        self.dense(F32, &[tokens, to]);
        self.view(&[1, tokens, to], &[tokens * to, to, 1]);
    }

    fn layer_norm(&mut self, tokens: i64) {
        self.dense(F32, &[1, tokens, WIDTH]);
        self.dense(F32, &[1, tokens, 1]);
    }

    fn attention(&mut self, tokens: i64, context: i64) {
        self.linear(tokens, WIDTH, 3 * WIDTH);
        for _query_key_value in 0..3 {
            self.view(&[1, tokens, WIDTH], &[3 * WIDTH * tokens, 3 * WIDTH, 1]);
            self.view(&[1, HEADS, tokens, HEAD], &[3 * WIDTH * tokens, HEAD, 3 * WIDTH, 1]);
        }
        for _cached_keys_values in 0..2 {
            self.dense(F32, &[1, HEADS, context, HEAD]);
        }
        self.view(&[1, HEADS, HEAD, context], &[context * WIDTH, context * HEAD, 1, HEAD]);
        self.dense(F32, &[1, HEADS, tokens, context]);
        self.dense(F32, &[1, HEADS, tokens, HEAD]);
        self.linear(tokens, WIDTH, WIDTH);
    }

    fn forward_pass(&mut self, tokens: i64, context: i64) {
        self.dense(I64, &[tokens]);
        self.dense(F32, &[1, tokens, WIDTH]);
        for _ in 0..LAYERS {
            self.layer_norm(tokens);
            self.attention(tokens, context);
            self.layer_norm(tokens);
            self.linear(tokens, WIDTH, 4 * WIDTH);
            self.dense(F32, &[1, tokens, 4 * WIDTH]);
            self.linear(tokens, 4 * WIDTH, WIDTH);
            self.dense(F32, &[1, tokens, WIDTH]);
        }
        self.layer_norm(tokens);
        self.dense(F32, &[1, VOCABULARY]);
        self.dense(I64, &[1, context + 1]);
        self.dense(Bool, &[]);
    }
}
