// run: -fsyntax-only -coins:hirOpt=flow
// has: (flow count
// then: (p1 &line 14 (next ...) (dominator p0) (def sum))
// then: &line 15 ... (loop p2) (use n p0 p
// then: &line 16 ... (def sum) (use n p0 p...) (use sum p1 p
// run: -fsyntax-only -coins:hirOpt=cse/unknown
// status: 1
// has: unknown HIR pass 'unknown'; the passes are cf,
// run: -fsyntax-only -coins:hirOpt=dce.3
// status: 1
// has: cannot take '.3'

int count(int n) {
    int sum = 0;
    while (n > 0) {
        sum += n;
        n--;
    }
    return sum;
}
