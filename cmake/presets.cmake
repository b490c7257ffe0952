# Writes OUTPUT, a C file that holds every preset in FOLDER. Run with `cmake -P`.
file(GLOB files "${FOLDER}/*.yaml")
set(texts "")
set(rows "")
foreach(file IN LISTS files)
  get_filename_component(name "${file}" NAME_WE)
  string(MAKE_C_IDENTIFIER "preset_${name}" symbol)
  file(READ "${file}" hex HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${hex}")
  string(APPEND texts "static const char ${symbol}[] = {${bytes}0};\n")
  string(APPEND rows "    {\"${name}\", ${symbol}},\n")
endforeach()
file(WRITE "${OUTPUT}"
  "#include \"policy/presets.h\"\n\n${texts}\nconst struct preset presets[] = {\n${rows}    {0},\n};\n")
