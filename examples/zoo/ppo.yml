# For RL Baselines3 Zoo:
#   python -m rl_zoo3.train --algo ppo --env Maze7-noisy-v0 \
#       --gym-packages sensorimotor_gym --conf-file examples/zoo/ppo.yml
Maze7-v0: &small
  policy: MlpPolicy
  n_timesteps: 50000
  n_envs: 8
  n_steps: 128
  batch_size: 256
  ent_coef: 0.01
  normalize: true
Maze7-noisy-v0: *small

Maze15-v0: &large
  <<: *small
  n_timesteps: 500000
  n_steps: 512
  batch_size: 512
  ent_coef: 0.02
Maze15-noisy-v0: *large

Maze15-aliased-v0: &remembering
  <<: *large
  frame_stack: 8
ColorVision-v0: *remembering
Bluebot-v0: *remembering
JumpingRobot-v0: *remembering
OverheatingToy-v0: *remembering
