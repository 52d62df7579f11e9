package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// closedFolder returns one of the launcher's own in which the kernel lets no command look.
// A hidden folder is covered with it: under an empty one, git would take its files for deleted.
func closedFolder() string {
	if os.Geteuid() == 0 {
		return "/proc/self/fdinfo" // no mode stops root, but this is open only to who may trace its owner
	}
	return "/proc/self/map_files"
}

// mount gives the calling thread its own view of the files.
func mount(l layout) error {
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return fmt.Errorf("making a mount namespace: %w", err)
	}
	if l.ReadOnly {
		// Landlock stops writes, but not changes to a file's mode or times.
		if err := unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
			return fmt.Errorf("making the files read-only: %w", err)
		}
		return bind(l.Writable[0], l.Writable[0], unix.MountAttr{Attr_clr: unix.MOUNT_ATTR_RDONLY})
	}
	if err := pin(l.Pinned); err != nil {
		return err
	}
	for _, path := range l.Protected {
		if err := bind(path, path, unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
			return err
		}
	}
	for _, dir := range l.secretFolders() {
		if err := freeze(dir, l.Secret); err != nil {
			return fmt.Errorf("hiding the secrets in %s: %w", dir, err)
		}
	}
	for _, path := range l.Hidden {
		// A device that cannot be opened gives an error, where an empty file would mislead.
		cover := os.DevNull
		if isFolder(path) {
			cover = closedFolder()
		}
		if err := bind(cover, path, unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NODEV}); err != nil {
			return err
		}
	}
	return nil
}

// secretFolders returns those that hold a secret and can be frozen, each after any that holds it.
func (l layout) secretFolders() (folders []string) {
	for _, path := range l.Secret {
		if dir := filepath.Dir(path); isFolder(dir) && (!within(l.Writable, dir) || within(l.Protected, dir)) {
			folders = append(folders, dir)
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// freeze covers a folder with one that has only its present entries, each mounted from the real one.
// A secret gets an empty file, on which its cover outlasts whatever happens to the real one.
func freeze(dir string, secrets []string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	entries, err := folder.ReadDir(0)
	if err != nil {
		return err
	}
	if err := mountEmpty(dir); err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if entry.IsDir() {
			err = os.Mkdir(path, 0o700)
		} else {
			err = unix.Mknod(path, unix.S_IFREG, 0)
		}
		if err == nil && !slices.Contains(secrets, path) {
			err = bind(fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), entry.Name()), path, unix.MountAttr{})
		}
		if err != nil && !errors.Is(err, os.ErrNotExist) { // it may have gone since it was listed
			return err
		}
	}
	return unix.MountSetattr(unix.AT_FDCWD, dir, 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
}

func mountEmpty(dir string) error {
	return os.NewSyscallError("mounting an empty folder", unix.Mount("tmpfs", dir, "tmpfs", 0, "mode=700"))
}

// stack is where pinned folders are mounted.
const stack = "/proc"

// pin keeps folders from being moved or removed, which the kernel refuses for
// one that has a mount on it anywhere in the namespace. A mount in the folder's own
// place would also stop renames into and out of it. So the folders are stacked
// out of sight, each mounted on the last, beneath a copy of /proc.
func pin(folders []string) error {
	if len(folders) == 0 {
		return nil
	}
	proc, err := copyTree(stack)
	if err != nil {
		return fmt.Errorf("copying /proc: %w", err)
	}
	defer unix.Close(proc)
	for _, folder := range folders {
		if err := bind(folder, stack, unix.MountAttr{}); err != nil {
			return err
		}
	}
	return os.NewSyscallError("restoring /proc", unix.MoveMount(proc, "", unix.AT_FDCWD, stack, unix.MOVE_MOUNT_F_EMPTY_PATH))
}

// bind mounts source on target, following no link at the end of either.
func bind(source, target string, attr unix.MountAttr) error {
	tree, err := copyTree(source)
	if err == nil {
		defer unix.Close(tree)
		err = unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &attr)
	}
	if err == nil {
		err = unix.MoveMount(tree, "", unix.AT_FDCWD, target, unix.MOVE_MOUNT_F_EMPTY_PATH)
	}
	if err == nil || gone(target) || target == stack && gone(source) {
		return nil
	}
	return fmt.Errorf("mounting %s on %s: %w", source, target, err)
}

func copyTree(path string) (fd int, err error) {
	return unix.OpenTree(unix.AT_FDCWD, path, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE|unix.AT_SYMLINK_NOFOLLOW)
}

// gone reports whether a file has been deleted since the layout was made, and so needs no guard.
func gone(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, os.ErrNotExist)
}

// tryMounts makes one of each sort. Some systems grant a namespace, and then refuse its use.
func tryMounts() error {
	if err := mount(layout{Pinned: []string{"/dev"}, Protected: []string{"/dev"}, Hidden: []string{os.DevNull, "/dev"}}); err != nil {
		return err
	}
	return mountEmpty(stack)
}
