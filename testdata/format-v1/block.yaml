centers: [[0, 0], [1, 1]]
widths: [[1, 0.5], [2, 1]]
output_weights: [[2, -1]]
bias: [0.5]
sample_time: 0.01
normalize: true
linear_weights: [[0.25, -0.125]]
mean: [0.5, -0.5]
std: [2, 4]
activation: softplus
rotation: [[1, 0.5], [0, 1]]
warp: [null, [0, 2]]
clip: [[0, 1.5]]
inputs: [a, b]
outputs: [y]
