package confine

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// namespaceAttributes start the helper as the first process of its own namespaces. Until [mapIDs] it is nobody there.
// Asked to map the ids itself, Go would fork, which takes the longer the more memory this process has.
func namespaceAttributes(network bool) *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_VFORK | unix.CLONE_VM | unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC,
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SYS_RESOURCE, unix.CAP_KILL},
	}
	if !network {
		attributes.Cloneflags |= unix.CLONE_NEWNET
	}
	if os.Geteuid() == 0 {
		attributes.AmbientCaps = append(attributes.AmbientCaps, rootCapabilities()...)
	}
	return attributes
}

// mapIDs makes a helper the same user in its namespace. Root, who often works on files that another user owns, keeps every id.
func mapIDs(helper int) error {
	users, groups, setgroups := fmt.Sprintf("%d %[1]d 1", os.Geteuid()), fmt.Sprintf("%d %[1]d 1", os.Getegid()), "deny"
	if os.Geteuid() == 0 {
		own, _ := os.ReadFile("/proc/self/setgroups")
		users, groups, setgroups = everyID("/proc/self/uid_map"), everyID("/proc/self/gid_map"), cmp.Or(string(own), setgroups)
	}
	write := func(name, text string) error {
		return os.WriteFile(fmt.Sprintf("/proc/%d/%s", helper, name), []byte(text), 0)
	}
	return cmp.Or(write("uid_map", users), write("setgroups", setgroups), write("gid_map", groups))
}

// everyID maps each id of this process's own namespace to itself.
func everyID(file string) string {
	table, _ := os.ReadFile(file)
	var all strings.Builder
	for line := range strings.Lines(string(table)) {
		if fields := strings.Fields(line); len(fields) == 3 {
			fmt.Fprintln(&all, fields[0], fields[0], fields[2])
		}
	}
	return all.String()
}

// mount is a tree that is not yet attached.
type mount struct {
	path string
	// tree is its descriptor, or -1 for a file that is to be masked.
	tree     int
	isFolder bool
	// blank says that it is an empty folder, which is read-only once the mounts in it have their places.
	blank bool
}

// enterNamespaces replaces the root by one that holds only what the spec gives. Every tree is taken first, and is attached
// only when the old root is gone, so no link that an earlier command has left can lead a mount outside.
func enterNamespaces(spec Spec) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("mounting is not allowed: %w", err)
	}
	// In a user namespace of its own, a command could mount things again.
	if err := os.WriteFile("/proc/sys/user/max_user_namespaces", []byte("0"), 0); err != nil {
		return err
	}
	mounts, err := takeTrees(spec)
	if err != nil {
		return err
	}
	if err := pivot(mounts[0].tree); err != nil {
		return fmt.Errorf("changing the root: %w", err)
	}
	for _, masks := range []bool{false, true} { // a mask is made of /dev/null
		for _, m := range mounts[1:] {
			if masks != (m.tree < 0) {
				continue
			} else if err := m.attach(); err != nil {
				return fmt.Errorf("mounting %s: %w", m.path, err)
			}
		}
	}
	links := map[string]string{"/dev/fd": "/proc/self/fd", "/dev/stdin": "fd/0", "/dev/stdout": "fd/1", "/dev/stderr": "fd/2", "/dev/ptmx": "pts/ptmx"}
	for _, links := range []map[string]string{links, spec.Links} {
		for path, target := range links { // one that lies in a mounted tree is there already
			if os.MkdirAll(filepath.Dir(path), 0o755) == nil {
				_ = os.Symlink(target, path)
			}
		}
	}
	for _, m := range mounts {
		if m.blank {
			err = errors.Join(err, unix.MountSetattr(m.tree, "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}))
		}
	}
	if err != nil || spec.Network {
		return err
	}
	return raiseLoopback()
}

// takeTrees returns the mounts in the order in which to attach them, from the root on.
func takeTrees(spec Spec) (mounts []mount, err error) {
	own := []Rule{{Path: "/"}, {Path: "/dev"}}
	for _, device := range devices() { // a read-only device is still written to
		own = append(own, Rule{Path: device, Access: Read})
	}
	spec.Rules = append(own, spec.Rules...)
	for _, rule := range spec.ordered() {
		m, err := take(rule)
		if errors.Is(err, fs.ErrNotExist) { // it has gone since the rules were made
			continue
		} else if err != nil {
			return nil, fmt.Errorf("taking %s: %w", rule.Path, err)
		}
		mounts = append(mounts, m)
	}
	for _, special := range []struct {
		path, kind string
		attributes int
		options    []string
	}{
		{"/proc", "proc", unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NODEV | unix.MOUNT_ATTR_NOEXEC, nil},
		{"/dev/pts", "devpts", unix.MOUNT_ATTR_NOEXEC, []string{"ptmxmode", "0666"}},
		{"/dev/shm", "tmpfs", unix.MOUNT_ATTR_NODEV, []string{"mode", "1777"}},
	} {
		tree, err := newTree(special.kind, special.attributes, special.options...)
		if err != nil {
			return nil, fmt.Errorf("making %s: %w", special.path, err)
		}
		mounts = append(mounts, mount{path: special.path, tree: tree, isFolder: true})
	}
	slices.SortStableFunc(mounts, func(a, b mount) int { return cmp.Compare(a.path, b.path) })
	return slices.Insert(mounts, 1, pins(spec.pinned())...), nil
}

// pins keep folders from being moved, as any mount on them does. They are made on second views of the folders, which /proc
// then covers, since a mount in plain view would also stop files from being renamed into and out of its folder.
func pins(folders []string) (mounts []mount) {
	for _, folder := range folders {
		parent, gone := cloneTree(filepath.Dir(folder), unix.MOUNT_ATTR_RDONLY)
		if pin, err := cloneTree(folder, unix.MOUNT_ATTR_RDONLY); err == nil && gone == nil {
			mounts = append(mounts, mount{path: "/proc", tree: parent, isFolder: true}, mount{path: "/proc/" + filepath.Base(folder), tree: pin, isFolder: true})
		}
	}
	return mounts
}

// devices lists those that every program may use.
func devices() []string {
	return []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}
}

func take(rule Rule) (m mount, err error) {
	source := cmp.Or(rule.From, rule.Path)
	info, err := os.Lstat(source)
	if err != nil {
		return m, err
	}
	m = mount{path: rule.Path, tree: -1, isFolder: info.IsDir(), blank: info.IsDir() && rule.Access == Hidden}
	switch {
	case m.blank:
		m.tree, err = newTree("tmpfs", unix.MOUNT_ATTR_NODEV, "mode", "0755")
	case rule.Access == Read:
		m.tree, err = cloneTree(source, unix.MOUNT_ATTR_RDONLY)
	case rule.Access == Write:
		m.tree, err = cloneTree(source, 0)
	}
	return m, err
}

// cloneTree follows no link, since a command that is at work could put one in the path.
func cloneTree(path string, attributes uint64) (int, error) {
	place, err := openDirect(path)
	if err != nil {
		return -1, err
	}
	defer unix.Close(place)
	tree, err := unix.OpenTree(place, "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE|unix.AT_EMPTY_PATH)
	if err != nil {
		return -1, err
	}
	return tree, unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: attributes | unix.MOUNT_ATTR_NOSUID})
}

// openDirect returns a handle on a path that has no link in it, but perhaps its last part, which is then not followed.
func openDirect(path string) (int, error) {
	return unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
}

// newTree makes a file system. Its options are names and values by turns.
func newTree(kind string, attributes int, options ...string) (int, error) {
	system, err := unix.Fsopen(kind, unix.FSOPEN_CLOEXEC)
	if err != nil {
		return -1, err
	}
	defer unix.Close(system)
	for option := range slices.Chunk(options, 2) {
		err = errors.Join(err, unix.FsconfigSetString(system, option[0], option[1]))
	}
	if err = errors.Join(err, unix.FsconfigCreate(system)); err != nil {
		return -1, err
	}
	return unix.Fsmount(system, unix.FSMOUNT_CLOEXEC, attributes|unix.MOUNT_ATTR_NOSUID)
}

func pivot(root int) error {
	if err := unix.MoveMount(root, "", unix.AT_FDCWD, "/proc", unix.MOVE_MOUNT_F_EMPTY_PATH); err != nil { // any folder would do
		return err
	}
	if err := unix.Fchdir(root); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return err
	}
	return errors.Join(unix.Unmount(".", unix.MNT_DETACH), unix.Chdir("/"))
}

func (m mount) attach() (err error) {
	_, missing := os.Lstat(m.path)
	if m.tree < 0 {
		if missing != nil {
			return nil
		}
		// A device on a mount that allows none cannot be opened even by root, and no tool takes it for an empty file.
		if m.tree, err = cloneTree("/dev/null", unix.MOUNT_ATTR_RDONLY|unix.MOUNT_ATTR_NODEV); err != nil {
			return err
		}
		defer unix.Close(m.tree)
	} else if missing != nil && m.isFolder {
		err = os.MkdirAll(m.path, 0o755)
	} else if missing != nil {
		err = errors.Join(os.MkdirAll(filepath.Dir(m.path), 0o755), unix.Mknod(m.path, unix.S_IFREG|0o600, 0))
	}
	return errors.Join(err, unix.MoveMount(m.tree, "", unix.AT_FDCWD, m.path, unix.MOVE_MOUNT_F_EMPTY_PATH))
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, _ := unix.NewIfreq("lo") // the name is short enough
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
