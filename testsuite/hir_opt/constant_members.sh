# The temporaries of inlining come out as valid C, also where their types or members are constant.
cat > key.c <<'END'
struct Key { const int id; int uses; };
static struct Key make(int id) { if (id < 0) return (struct Key){0, 0}; return (struct Key){id, 1}; }
static int id_of(const struct Key key) { return key.id; }
int main(int count, char **words) {
    const struct Key key = make(count + 6);
    const int id = id_of(key);
    return id + make(-count).uses != 7;
}
END
coinsc -coins:hirOpt=inline --emit=openmp key.c -o written.c
gcc written.c
./a.out
