defaults:
  - default
  - _self_
resume: False
hydra:
  run: {dir: out}
model:
  type: regressor
  ref_functions:
    - rbf
    - rbf:
        centers: 4
        dim: 1
        activation: ''
        center_radius: null
  shortcut: True
  nbest_neurons: 3
train:
  device: cuda
  ridge_alpha: 1e-5
  max_layer_count: 2
  neuron_selection_method: omp_mixed
  optimizer:
    name: lbfgs
    optimizer_params: {lr: 1e-1, history_size: 5, max_step: 1.0}
  scheduler: {name: null, scheduler_params: {patience: 3}}
finetune_end_to_end: yes
