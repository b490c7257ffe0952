/* CUDA images set NVIDIA_VISIBLE_DEVICES=all, and the device plugin overrides that only in
 * containers that request a GPU. The others are hidden from the GPUs by the value `void`. */
#pragma once

#include "engine/edit.h"

/* `old` is NULL but in an update, which can change only the containers that it adds. */
void hide_gpus(struct edit *edit, const struct pod *old);
