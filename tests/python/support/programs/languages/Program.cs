using var mutex = new Mutex(true, "main" + Environment.ProcessId);
var file = Path.GetTempFileName();
await File.WriteAllTextAsync(file, await Task.Run(() => 3 + 4) + "\n");
System.Diagnostics.Process.Start("cat", new[] { file }).WaitForExit();
