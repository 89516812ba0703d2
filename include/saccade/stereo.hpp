// Cameras, rigid transforms, triangulation and rectification.
#pragma once

#include "saccade/stereo/camera.hpp"
#include "saccade/stereo/ray_table.hpp"
#include "saccade/stereo/rectification.hpp"
#include "saccade/stereo/rig.hpp"
#include "saccade/stereo/rigid_transform.hpp"
#include "saccade/stereo/sphere_chart.hpp"
#include "saccade/stereo/synchrony.hpp"
#include "saccade/stereo/triangulation.hpp"
