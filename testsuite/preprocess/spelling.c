// run: -E -P -std=c11
// has: + + - > 1 .5 L "wide" / *
// then: spliced <<= "string" é
// then: [ ] "|"
// lacks: hidden
// run: -E -P
// has: ??( ??) "??!"
#define same(x) x
same(+)+ same(-)> same(1).5 same(L)"wide" same(/)*
spl\
iced <\
<\
= "str\
ing" \u00e9 /\
* hidden *\
/ // a comment goes on \
hidden
??( ??) "??!"
