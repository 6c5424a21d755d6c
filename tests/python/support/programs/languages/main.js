const { fork } = require("child_process");
const fs = require("fs");
const net = require("net");

const [socket] = process.argv.slice(2);
if (socket) {
  net.connect(socket).end("7\n");
} else {
  const folder = fs.mkdtempSync(require("os").tmpdir() + "/main");
  const server = net.createServer((client) => {
    client.pipe(process.stdout);
    server.close();
  });
  server.listen(folder + "/socket", () => fork(__filename, [folder + "/socket"]));
}
