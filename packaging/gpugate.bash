# shellcheck shell=bash
# Bash completion for gpugate. Commands, flags and presets come from its --help, so they always
# match the installed binary.

_gpugate_offer() {
  mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@" -- "${COMP_WORDS[COMP_CWORD]}")
}

_gpugate() {
  local program=${COMP_WORDS[0]/#\~/$HOME} previous=${COMP_WORDS[COMP_CWORD - 1]} help line
  COMPREPLY=()

  if ((COMP_CWORD == 1)); then
    _gpugate_offer -W "$("$program" --help | sed -n 's/^  \([a-z]*\) .*/\1/p') --help --version"
    return
  fi
  help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null) || return 0

  # The help line of the previous word, if that is a flag that takes a value.
  [[ $previous =~ ^--?[a-z-]+$ ]] &&
    line=$(grep -E -e "^ +($previous, --[a-z-]+|(-., )?$previous) [A-Z]" <<<"$help")
  case ${line-} in
  "")
    if [[ ${COMP_WORDS[COMP_CWORD]} == -* ]]; then
      _gpugate_offer -W "$(sed -n 's/^ *\(-., \)\{0,1\}\(--[a-z-]*\) .*/\2/p' <<<"$help")"
    elif [[ $help == *PATH...* ]]; then
      _gpugate_offer -f
    fi
    ;;
  *" P "*)
    _gpugate_offer -W "$("$program" --help | sed -n 's/^Presets: //p')"
    _gpugate_offer -f
    ;;
  *" F "* | *" FILE "*) _gpugate_offer -f ;;
  *" DIR "*) _gpugate_offer -d ;;
  *"): "*) _gpugate_offer -W "$(tr -d , <<<"${line##*): }")" ;;
  esac
}

complete -o filenames -F _gpugate gpugate
