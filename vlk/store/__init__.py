"""All of Vlk's SQLite SQL, the migrations runner and the two drivers."""
