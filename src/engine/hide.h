/* CUDA images set NVIDIA_VISIBLE_DEVICES=all, and the device plugin overrides that only in
 * containers that request a GPU. The others are hidden from the GPUs by the value `void`. */
#pragma once

#include "engine/edit.h"

/* Takes `void` back from each container that has since been given a GPU. */
void hide_take_back(struct edit *edit);

void hide_gpus(struct edit *edit);

/* Notes in an annotation which containers' `void` is gpugate's, for the next call. */
void hide_record(struct edit *edit);
