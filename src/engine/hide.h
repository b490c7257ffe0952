/* CUDA images set NVIDIA_VISIBLE_DEVICES=all, and the device plugin overrides that only in
 * containers that request a GPU. The others are hidden from the GPUs by the value `void`. */
#pragma once

#include "engine/edit.h"

void hide_gpus(struct edit *edit);
