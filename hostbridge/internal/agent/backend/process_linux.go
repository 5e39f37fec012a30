package backend

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

func leadersBelow(pid int) (leaders []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(children)) {
			child, _ := strconv.Atoi(field)
			if group, _ := syscall.Getpgid(child); group == child {
				leaders = append(leaders, child)
			}
			leaders = append(leaders, leadersBelow(child)...)
		}
	}
	return leaders
}
