ALTER TABLE fruit RENAME TO produce;
