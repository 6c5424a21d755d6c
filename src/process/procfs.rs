//! What Linux says of running processes. The field numbers are those of proc_pid_stat(5).
//! Where there is no `/proc`, every answer is empty.

use std::collections::HashMap;
use std::fs;

pub struct Process {
    pub pid: i32,
    pub parent: i32,
    pub group: i32,
    pub session: i32,
    /// CPU seconds of all its threads, living or not, and of the children that it has waited for.
    pub cpu: f64,
}

/// Seconds that a thread has spent on a CPU, and ready to run but without one.
pub struct ThreadTimes {
    pub ran: f64,
    pub waited: f64,
}

fn numbered_entries(folder: &str) -> impl Iterator<Item = i32> + use<> {
    fs::read_dir(folder).into_iter().flatten().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
}

fn process(pid: i32) -> Option<Process> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    // The second field is the program's name in brackets, and may hold any bytes.
    let rest = std::str::from_utf8(&stat[memchr::memrchr(b')', &stat)? + 1..]).ok()?;
    let fields: Vec<&str> = rest.split_ascii_whitespace().collect();
    let field = |number: usize| fields.get(number - 3)?.parse::<i64>().ok();
    let ticks = field(14)? + field(15)? + field(16)? + field(17)?;
    Some(Process {
        pid,
        parent: field(4)? as i32,
        group: field(5)? as i32,
        session: field(6)? as i32,
        cpu: ticks as f64 / rustix::param::clock_ticks_per_second() as f64,
    })
}

/// Highest id first, since the newest process is the likeliest to be gone or to have forked when its turn comes.
pub fn processes() -> impl Iterator<Item = Process> {
    numbered_entries("/proc").collect::<Vec<_>>().into_iter().rev().filter_map(process)
}

pub fn descendants(ancestor: i32) -> Vec<Process> {
    let mut children: HashMap<i32, Vec<Process>> = HashMap::new();
    for process in processes() {
        children.entry(process.parent).or_default().push(process);
    }
    let mut found = children.remove(&ancestor).unwrap_or_default();
    let mut visited = 0;
    while let Some(process) = found.get(visited) {
        found.extend(children.remove(&process.pid).unwrap_or_default());
        visited += 1;
    }
    found
}

pub fn threads(pid: i32) -> impl Iterator<Item = ThreadTimes> {
    numbered_entries(&format!("/proc/{pid}/task")).filter_map(move |thread| {
        let text = fs::read_to_string(format!("/proc/{pid}/task/{thread}/schedstat")).ok()?;
        let mut seconds = text.split_ascii_whitespace().map(|field| Some(field.parse::<f64>().ok()? / 1e9));
        Some(ThreadTimes { ran: seconds.next()??, waited: seconds.next()?? })
    })
}

/// How many threads on the whole machine are running or ready to, the caller among them.
pub fn runnable_threads() -> Option<f64> {
    fs::read_to_string("/proc/loadavg").ok()?.split_ascii_whitespace().nth(3)?.split('/').next()?.parse().ok()
}

pub fn own_descriptors() -> Vec<i32> {
    numbered_entries("/dev/fd").collect()
}

/// The addresses of each of this process's mappings, and the inode behind it, or 0.
#[cfg(target_os = "linux")]
pub fn own_mappings() -> Vec<(std::ops::Range<usize>, u64)> {
    let mapping = |line: &str| {
        let mut fields = line.split_ascii_whitespace();
        let (start, end) = fields.next()?.split_once('-')?;
        let address = |text| usize::from_str_radix(text, 16).ok();
        Some((address(start)?..address(end)?, fields.nth(3)?.parse().ok()?))
    };
    String::from_utf8_lossy(&fs::read("/proc/self/maps").unwrap_or_default()).lines().filter_map(mapping).collect()
}
