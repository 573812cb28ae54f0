[ -z "$handoff_bin" ] || { "$handoff_bin" merge-driver %O %A %B %L %P; case $? in 0) exit 0;; 2) exit 1;; esac; }
git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B || exit 1
