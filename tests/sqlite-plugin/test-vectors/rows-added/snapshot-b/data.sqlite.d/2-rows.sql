INSERT INTO fruit VALUES ('fig'), ('plum');
INSERT INTO log VALUES ('picked');
