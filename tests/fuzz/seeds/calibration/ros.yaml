width: 640
height: 480
distortion_model: plumb_bob
D: []
K: [800, 0, 320, 0, 800, 240, 0, 0, 1]
R: [0, 0, 0, 0, 0, 0, 0, 0, 0]
P: [800, 0, 320, 0, 0, 800, 240, 0, 0, 0, 1, 0]
binning_x: 2
roi: {x_offset: 8, width: 400}
rvec:[0, 0, 1]
tvec:[1, 2, 3]
---
