# Input without end is refused, with its position.
echo '#include "self.c"' > self.c
fails 'self.c:1:10: error: #include is nested more than 200 deep' coinsc -E self.c

{ printf '#define f(x) x\n'; printf 'f(%.0s' {1..5000}; printf ')%.0s' {1..5000}; } > deep.c
fails 'macro arguments nest more than' coinsc -E deep.c

{ printf '#if '; printf '(%.0s' {1..50000}; printf '\n#endif\n'; } > condition.c
fails 'the expression nests more than' coinsc -E condition.c

printf 'int x; /* never closed' > comment.c
fails 'comment.c:1:8: error: unterminated comment' coinsc -E comment.c
