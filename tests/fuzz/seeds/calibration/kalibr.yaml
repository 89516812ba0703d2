cam0:
  camera_model: pinhole
  intrinsics: [450, 451, 360, 240]
  distortion_model: equidistant
  distortion_coeffs: [0.1, 0, 0, 0]
  rostopic: /left/image
cam1:
  T_cn_cnm1: [[1, 0, 0, -0.1], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
  intrinsics: [450, 451, 360, 240]
  distortion_model: radtan
  distortion_coeffs: [0.1, 0, 0, 0]
