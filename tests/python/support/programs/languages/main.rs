fn main() -> std::io::Result<()> {
    let file = std::env::temp_dir().join("sum");
    std::fs::write(&file, format!("{}\n", std::thread::spawn(|| 3 + 4).join().unwrap()))?;
    std::process::Command::new("cat").arg(file).status().map(drop)
}
