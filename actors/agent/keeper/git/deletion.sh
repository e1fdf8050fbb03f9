# Keeps deletions and writes from crossing a link or a mount point.

# Turns names that end in NUL into lines. \001 stands for a newline in a name.
as_lines() { tr '\n\0' '\1\n'; }
as_names() { tr '\1\n' '\n\0'; }

# Prints a mount point below the workspace that would be crossed by writing to a path of the input,
# which is relative to $1, or by deleting it. With "around" as $2, only one at or above a path.
crossed_mount() {
  BASE=$1 ROOT=$root awk -v only="${2-}" '
    function is_in(inner, outer) { return index(inner "/", outer "/") == 1 }
    BEGIN {
      while ((getline <"/proc/self/mountinfo") > 0) {
        gsub(/\\040/, " ", $5); gsub(/\\011/, "\t", $5); gsub(/\\012/, "\001", $5)
        count = split($5, parts, /\\134/)
        point = parts[1]
        for (i = 2; i <= count; i++) point = point "\\" parts[i]
        if (index(point, ENVIRON["ROOT"] "/") == 1) points[point]
      }
    }
    {
      path = ENVIRON["BASE"] $0
      for (point in points) if (is_in(path, point) || (!only && is_in(point, path))) found = point
    }
    END { print found }'
}

# Takes the input and the arguments of crossed_mount.
spare_mounts() {
  point=$(crossed_mount "$@")
  [ -z "$point" ] || fail "The git step would change files that are mounted at $point; unmount it."
}

make_writable() {
  find "$1" -type d ! -perm -700 -exec chmod u+rwx {} \;
}

is_folder() { [ -d "$1" ] && [ ! -L "$1" ]; }

# Deletes a path of the working tree, unless a link leads to it.
remove() {
  [ "$(realpath -m "./$1")" = "$PWD/$1" ] || [ "$1" = .git ] || return 0
  printf '%s\0' "$PWD/$1" | as_lines | spare_mounts ""
  if is_folder "./$1"; then make_writable "./$1"; fi
  rm -rf "./$1"
}
