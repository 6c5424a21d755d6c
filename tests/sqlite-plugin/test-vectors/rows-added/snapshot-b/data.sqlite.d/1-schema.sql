CREATE TABLE fruit (name TEXT);
CREATE TABLE log (entry TEXT);
