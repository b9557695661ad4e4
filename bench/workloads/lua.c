/* Runs workload.lua from the working directory, and passes it the number of rounds. */

#include <stdio.h>

#include "lauxlib.h"
#include "lualib.h"

int main(int argc, char **argv) {
    lua_State *state = luaL_newstate();
    luaL_openlibs(state);
    int status = luaL_loadfile(state, "workload.lua");
    if (status == LUA_OK) {
        lua_pushstring(state, argc > 1 ? argv[1] : "1");
        status = lua_pcall(state, 1, 0, 0);
    }
    if (status != LUA_OK)
        fprintf(stderr, "%s\n", lua_tostring(state, -1));
    lua_close(state);
    return status != LUA_OK;
}
