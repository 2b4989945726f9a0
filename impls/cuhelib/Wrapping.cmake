# Links a static HElib so that its calls reach the functions of wrappers.cpp. None of its code
# changes. Both functions read HElib's symbols from that file.

function(cuhelib_symbols out macro)
  file(READ ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/wrappers.cpp text)
  string(REGEX MATCHALL "${macro}\\([ \n]*\"_Z[A-Za-z0-9_]+" symbols "${text}")
  list(TRANSFORM symbols REPLACE ".*\"" "")
  set(${out} ${symbols} PARENT_SCOPE)
endfunction()

# Sets `reason` to why this library of HElib's cannot be wrapped. Or else leaves it empty, and sets
# `options` and `objects` to what the module must be linked with.
function(cuhelib_wrapping library reason options objects)
  set(${reason} "" PARENT_SCOPE)
  if(NOT library MATCHES "\\.a$")
    set(${reason} "the linker cannot wrap calls inside a shared HElib, so build it with BUILD_SHARED=OFF"
        PARENT_SCOPE)
    return()
  endif()
  cuhelib_symbols(wrapped WRAP)
  cuhelib_symbols(replaced REPLACED)
  execute_process(COMMAND ${CMAKE_NM} --print-file-name --defined-only ${library}
                  OUTPUT_VARIABLE defined ERROR_QUIET)
  foreach(symbol IN LISTS wrapped replaced)
    if(NOT defined MATCHES ":([^:\n]+):[0-9a-f]+ T ${symbol}\n")
      set(${reason} "this HElib lacks the symbol ${symbol}, which releases 2.2.0 to 2.3.0 have"
          PARENT_SCOPE)
      return()
    endif()
    set(member_of_${symbol} ${CMAKE_MATCH_1})
  endforeach()

  # A copy of each replaced symbol's object file is linked in place of the archive's. There the
  # symbol is weak, and its code has a second name.
  set(copies "")
  foreach(symbol IN LISTS replaced)
    set(copy ${CMAKE_CURRENT_BINARY_DIR}/weakened-${member_of_${symbol}})
    if(NOT copy IN_LIST copies)
      execute_process(COMMAND ${CMAKE_AR} p ${library} ${member_of_${symbol}} OUTPUT_FILE ${copy}
                      COMMAND_ERROR_IS_FATAL ANY)
      list(APPEND copies ${copy})
    endif()
    execute_process(COMMAND ${CMAKE_OBJDUMP} --syms ${copy} OUTPUT_VARIABLE table ERROR_QUIET)
    if(NOT table MATCHES "([0-9a-f]+) g +F ([^\t ]+)[^\n]* ${symbol}\n")
      set(${reason} "this HElib holds no machine code, so build it without link-time optimisation"
          PARENT_SCOPE)
      return()
    endif()
    execute_process(COMMAND ${CMAKE_OBJCOPY} --weaken-symbol=${symbol} --add-symbol
                            __real_${symbol}=${CMAKE_MATCH_2}:0x${CMAKE_MATCH_1},global,function
                            ${copy}
                    COMMAND_ERROR_IS_FATAL ANY)
  endforeach()
  list(TRANSFORM wrapped PREPEND "LINKER:--wrap=")
  set(${options} ${wrapped} PARENT_SCOPE)
  set(${objects} ${copies} PARENT_SCOPE)
endfunction()
