//! Reads `/proc`. Where there is none, every answer is empty. The field numbers are those of proc_pid_stat(5).

use std::collections::HashMap;
use std::fs;
use std::sync::atomic::{AtomicU64, Ordering};

pub struct Process {
    pub pid: i32,
    pub parent: i32,
    pub group: i32,
    pub session: i32,
    /// CPU seconds of all its threads, living or not, and of the children that it has waited for.
    pub cpu: f64,
    pub threads: u64,
    /// Its first thread has not ended.
    pub has_memory: bool,
    pub is_stopped: bool,
    pub is_java: bool,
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
        threads: field(20)? as u64,
        has_memory: field(23)? > 0,
        is_stopped: fields.first() == Some(&"T"),
        is_java: memchr::memmem::find(&stat, b" (java").is_some(),
    })
}

/// `thread` may be a process's first, or any other.
pub fn descends_from(thread: i32, ancestor: i32) -> bool {
    /// Ids may be reused while we follow them, which could make a loop.
    const DEEPEST: usize = 4096;
    let line = std::iter::successors(process(thread), |child| process(child.parent));
    line.take(DEEPEST).any(|process| process.parent == ancestor)
}

/// The first word after `label`, on the line of this file that starts with it.
fn value(file: &str, label: &str) -> Option<String> {
    let text = fs::read_to_string(file).ok()?;
    text.lines().find_map(|line| line.strip_prefix(label))?.split_ascii_whitespace().next().map(String::from)
}

pub fn umask(pid: i32) -> Option<u32> {
    u32::from_str_radix(&value(&format!("/proc/{pid}/status"), "Umask:")?, 8).ok()
}

pub fn descriptor_flags(pid: i32, descriptor: i32) -> Option<i32> {
    i32::from_str_radix(&value(&format!("/proc/{pid}/fdinfo/{descriptor}"), "flags:")?, 8).ok()
}

/// None if it is unlimited.
pub fn file_size_limit(pid: i32) -> Option<u64> {
    value(&format!("/proc/{pid}/limits"), "Max file size")?.parse().ok()
}

/// Highest id first, since the newest process is the likeliest to be gone or to have forked when its turn comes.
pub fn processes() -> impl Iterator<Item = Process> {
    numbered_entries("/proc").collect::<Vec<_>>().into_iter().rev().filter_map(process)
}

/// Stops once it has found more than `most`, since a fork bomb grows faster than it can be read.
pub fn descendants(ancestor: i32, most: usize) -> Vec<Process> {
    // Some kernels do not list a thread's children, and then every process must be read.
    let is_listed = fs::exists(format!("/proc/{ancestor}/task/{ancestor}/children")).unwrap_or(false);
    let mut families: HashMap<i32, Vec<Process>> = HashMap::new();
    for process in (!is_listed).then(processes).into_iter().flatten() {
        families.entry(process.parent).or_default().push(process);
    }
    let mut children = |parent| if is_listed { children(parent) } else { families.remove(&parent).unwrap_or_default() };
    let mut found = children(ancestor);
    let mut visited = 0;
    while let Some(process) = found.get(visited).filter(|_| found.len() <= most) {
        found.extend(children(process.pid));
        visited += 1;
    }
    found
}

fn children(parent: i32) -> Vec<Process> {
    let ids: String = of_each_thread(parent, "children").collect();
    ids.split_ascii_whitespace().filter_map(|id| process(id.parse().ok()?)).collect()
}

fn of_each_thread(pid: i32, file: &str) -> impl Iterator<Item = String> {
    numbered_entries(&format!("/proc/{pid}/task")).filter_map(move |thread| {
        Some(String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/task/{thread}/{file}")).ok()?).into_owned())
    })
}

/// The sum of these fields, from the first thread that has them: the main one may have ended.
fn bytes_in(pid: i32, file: &str, fields: &[&str]) -> Option<u64> {
    of_each_thread(pid, file)
        .find_map(|text| {
            let wanted = text.lines().filter_map(|line| line.split_once(':').filter(|(name, _)| fields.contains(name)));
            wanted.filter_map(|(_, size)| size.trim().strip_suffix(" kB")?.parse::<u64>().ok()).reduce(|a, b| a + b)
        })
        .map(|kilobytes| kilobytes * 1024)
}

/// Its bytes that are resident or swapped out, with its page tables.
pub fn memory(pid: i32) -> u64 {
    bytes_in(pid, "status", &["VmRSS", "VmSwap", "VmPTE"]).unwrap_or(0)
}

/// The most bytes that this process has had resident.
pub fn own_peak_memory() -> u64 {
    bytes_in(std::process::id() as i32, "status", &["VmHWM"]).unwrap_or(0)
}

/// Like `memory`, with each shared page divided among its users. A process can make this unreadable.
pub fn share_of_memory(pid: i32) -> Option<u64> {
    Some(bytes_in(pid, "smaps_rollup", &["Pss", "SwapPss"])? + bytes_in(pid, "status", &["VmPTE"])?)
}

pub fn threads(pid: i32) -> impl Iterator<Item = ThreadTimes> {
    of_each_thread(pid, "schedstat").filter_map(|text| {
        let mut seconds = text.split_ascii_whitespace().map(|field| Some(field.parse::<f64>().ok()? / 1e9));
        Some(ThreadTimes { ran: seconds.next()??, waited: seconds.next()?? })
    })
}

/// The kernel's function in which each thread sleeps, or `0` where it names none. None if any thread is at work.
pub fn sleeping_places(pid: i32) -> Option<Vec<String>> {
    let has_ended = !process(pid).is_some_and(|process| process.has_memory || process.threads > 1);
    let mut places: Vec<_> = of_each_thread(pid, "wchan").filter(|_| !has_ended).collect();
    if places.is_empty() && !has_ended {
        places.push("0".into());
    }
    (!is_at_work(pid)).then_some(places)
}

/// Whether any thread is running, is ready to, or waits for a disk.
pub fn is_at_work(pid: i32) -> bool {
    of_each_thread(pid, "stat").any(|stat| stat.rsplit_once(") ").is_some_and(|(_, rest)| rest.starts_with(['R', 'D'])))
}

/// The inodes of the pipes that it has open for reading.
pub fn readable_pipes(pid: i32) -> Vec<u64> {
    let inode = |fd: i32| {
        let target = fs::read_link(format!("/proc/{pid}/fd/{fd}")).ok()?;
        let inode = target.to_str()?.strip_prefix("pipe:[")?.strip_suffix(']')?.parse().ok()?;
        (descriptor_flags(pid, fd)? & libc::O_ACCMODE != libc::O_WRONLY).then_some(inode)
    };
    numbered_entries(&format!("/proc/{pid}/fd")).filter_map(inode).collect()
}

/// How many threads on the whole machine are running or ready to, the caller among them.
pub fn runnable_threads() -> Option<f64> {
    fs::read_to_string("/proc/loadavg").ok()?.split_ascii_whitespace().nth(3)?.split('/').next()?.parse().ok()
}

/// Whether the OOM killer has ended any process since this was last asked, on the machine or in any cgroup.
pub fn ran_out_of_memory() -> bool {
    static KILLS: AtomicU64 = AtomicU64::new(0);
    let kills = value("/proc/vmstat", "oom_kill ").and_then(|kills| kills.parse().ok());
    kills.is_some_and(|now| KILLS.swap(now, Ordering::Relaxed) != now)
}

pub fn is_stopped(pid: i32) -> bool {
    process(pid).is_some_and(|process| process.is_stopped)
}

pub fn own_descriptors() -> Vec<i32> {
    numbered_entries("/dev/fd").collect()
}

/// The addresses of each of this process's mappings, and the inode behind it, or 0.
pub fn own_mappings() -> Vec<(std::ops::Range<usize>, u64)> {
    let mapping = |line: &str| {
        let mut fields = line.split_ascii_whitespace();
        let (start, end) = fields.next()?.split_once('-')?;
        let address = |text| usize::from_str_radix(text, 16).ok();
        Some((address(start)?..address(end)?, fields.nth(3)?.parse().ok()?))
    };
    String::from_utf8_lossy(&fs::read("/proc/self/maps").unwrap_or_default()).lines().filter_map(mapping).collect()
}
