#ifndef PARTLY
#define PARTLY
#endif
unguarded
