/* A small shop in an in-memory database: loading, indexing, look-ups, reports, text, JSON, and changes. */

#include "corpus.h"
#include "sqlite3.h"

enum { CUSTOMERS = 3000, ORDERS = 22000, LOOKUPS = 15000 };

static const char *const reports[] = {
    "SELECT region, count(*), sum(quantity * price), round(avg(price), 3) FROM orders JOIN customers"
    " ON customers.id = customer GROUP BY region ORDER BY 3 DESC",
    "SELECT name, total FROM customers JOIN (SELECT customer, sum(quantity) AS total FROM orders GROUP BY 1)"
    " ON id = customer ORDER BY total DESC, name LIMIT 20",
    "SELECT count(*), max(length(note)) FROM orders WHERE note LIKE '%tion%' OR note GLOB 'pro*ly*'",
    "SELECT DISTINCT upper(substr(note, 1, 6)) FROM orders ORDER BY 1",
    "SELECT id, rank() OVER w, sum(quantity) OVER w FROM orders WHERE id % 4 = 0"
    " WINDOW w AS (PARTITION BY customer % 50 ORDER BY price, id)",
    "SELECT count(*) FROM customers WHERE NOT EXISTS (SELECT 1 FROM orders WHERE customer = customers.id AND price > 90)",
    "WITH RECURSIVE walk(n, x) AS (SELECT 1, 7 UNION ALL SELECT n + 1, (x * 31 + n) % 10007 FROM walk WHERE n < 20000)"
    " SELECT sum(x), max(x) FROM walk",
    "SELECT sum(json_extract(item, '$.q')), max(item ->> 'n') FROM (SELECT json_object('q', quantity, 'n', note) AS item"
    " FROM orders WHERE id % 3 = 0)",
    "SELECT strftime('%Y-%m', day, 'unixepoch'), printf('%.2f', sum(price)) FROM orders GROUP BY 1",
    "BEGIN; UPDATE orders SET price = price * 1.25, note = replace(note, 'a', 'aa') WHERE quantity > 6;"
    " DELETE FROM orders WHERE customer % 7 = 0; COMMIT; SELECT count(*), total(price) FROM orders",
    "BEGIN; DELETE FROM orders WHERE price < 30; ROLLBACK; PRAGMA integrity_check",
};

static sqlite3 *database;
static uint32_t hash;

static int hash_row(void *rows, int count, char **values, char **names) {
    ++*(int *)rows;
    for (int column = 0; column < count; column++)
        for (const char *text = values[column] ? values[column] : names[column]; *text; text++)
            hash = hash * 31 + (unsigned char)*text;
    return 0;
}

static int execute(const char *sql) {
    int rows = 0;
    require(sqlite3_exec(database, sql, hash_row, &rows, NULL) == SQLITE_OK, sql);
    return rows;
}

static sqlite3_stmt *prepare(const char *sql) {
    sqlite3_stmt *statement;
    require(sqlite3_prepare_v2(database, sql, -1, &statement, NULL) == SQLITE_OK, sql);
    return statement;
}

static void load(void) {
    char text[256];
    execute("CREATE TABLE customers(id INTEGER PRIMARY KEY, name TEXT NOT NULL, region INT);"
            "CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INT, quantity INT, price REAL, day INT, note TEXT);"
            "CREATE INDEX by_customer ON orders(customer, price); BEGIN");
    for (int id = 0; id < CUSTOMERS; id++) {
        char name[64];
        random_word(name);
        sqlite3_snprintf(sizeof text, text, "INSERT INTO customers VALUES(%d, %Q, %u)", id, name, random_below(20));
        execute(text);
    }
    sqlite3_stmt *insert = prepare("INSERT INTO orders VALUES(NULL, ?, ?, ?, ?, ?)");
    for (int order = 0; order < ORDERS; order++) {
        int length = 0;
        for (int word = 0; word < 4; word++)
            length += random_word(text + length);
        sqlite3_bind_int(insert, 1, random_below(CUSTOMERS));
        sqlite3_bind_int(insert, 2, 1 + random_below(9));
        sqlite3_bind_double(insert, 3, random_below(400) / 4.0);
        sqlite3_bind_int64(insert, 4, 1600000000 + random_below(100000000));
        sqlite3_bind_text(insert, 5, text, length, SQLITE_TRANSIENT);
        require(sqlite3_step(insert) == SQLITE_DONE && sqlite3_reset(insert) == SQLITE_OK, "insert");
    }
    sqlite3_finalize(insert);
    execute("COMMIT; CREATE INDEX by_note ON orders(note); ANALYZE");
}

static void look_up(void) {
    sqlite3_stmt *select = prepare("SELECT quantity FROM orders WHERE customer = ? AND price BETWEEN 20 AND 60");
    for (int lookup = 0; lookup < LOOKUPS; lookup++) {
        sqlite3_bind_int(select, 1, random_below(CUSTOMERS));
        while (sqlite3_step(select) == SQLITE_ROW)
            hash = hash * 31 + sqlite3_column_int(select, 0);
        sqlite3_reset(select);
    }
    sqlite3_finalize(select);
}

int main(int argc, char **argv) {
    for (int rounds = argc > 1 ? atoi(argv[1]) : 1; rounds > 0; rounds--) {
        require(sqlite3_open(":memory:", &database) == SQLITE_OK, "open");
        load();
        look_up();
        for (size_t report = 0; report < sizeof reports / sizeof *reports; report++) {
            int rows = execute(reports[report]);
            printf("report %zu: %d rows, %08x\n", report, rows, hash);
        }
        require(sqlite3_close(database) == SQLITE_OK, "close");
    }
    return 0;
}
