// run: -E -Iinputs/first -isystem inputs/second
// count 1: guarded 1
// count 2: unguarded
// has: # 1 "inputs/once.h" 1
// then: once
// count 2: once
// then: first
// then: # 1 "inputs/second/chain.h" 1 3
// then: second
// then: "includes.c" 2
// then: # 70 "renamed.c"
// then: 70 "renamed.c"
// lacks: warning
#include "inputs/guarded.h"
#include "inputs/guarded.h"
#include "inputs/partly.h"
#include "inputs/partly.h"
#include "inputs/once.h"
#include "inputs/first/../once.h"
#define HEADER(name) <name.h>
#include HEADER(chain)
#line 70 "renamed.c"
__LINE__ __FILE__
