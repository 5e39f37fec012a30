package backend

import "golang.org/x/sys/unix"

func leadersBelow(pid int) (leaders []int) {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for parents := []int32{int32(pid)}; len(parents) > 0; parents = parents[1:] {
		for i := range all {
			if child := all[i].Proc.P_pid; all[i].Eproc.Ppid == parents[0] {
				parents = append(parents, child)
				if all[i].Eproc.Pgid == child {
					leaders = append(leaders, int(child))
				}
			}
		}
	}
	return leaders
}
