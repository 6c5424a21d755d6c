package main

import (
	"fmt"
	"os"
	"os/exec"
)

func main() {
	file, _ := os.CreateTemp("", "main")
	sum := make(chan int)
	go func() { sum <- 3 + 4 }()
	fmt.Fprintln(file, <-sum)
	text, _ := exec.Command("cat", file.Name()).Output()
	fmt.Print(string(text))
}
