package drover.launcher;

import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * A jar with holes, whose reads wait for their bytes. It learns what is there from the jar's
 * journal, and asks the cache only for what that lacks.
 *
 * <p>The JDK holds this object's lock around each seek and read.
 */
final class ArrivingJar extends RandomAccessFile {
  private static final int LONGEST_READ = 64 * 1024;
  /** The JDK reads so much at the start of an entry. */
  private static final int LOCAL_HEADER_SIZE = 30;

  private final int index;
  private final Cache cache;
  private final long size;
  private final RandomAccessFile journal;
  private final ByteBuffer records = ByteBuffer.allocate(256 * Cache.RECORD_SIZE);
  /** Maps each range's start to its end. */
  private final TreeMap<Long, Long> present = new TreeMap<>();

  private final Set<Long> touched = new HashSet<>();
  private long position;

  ArrivingJar(File data, Plan.Jar jar, Cache cache) throws IOException {
    super(data, "r");
    this.index = jar.index;
    this.cache = cache;
    size = length();
    journal = jar.whole ? null : new RandomAccessFile(new File(jar.cacheFolder, "journal"), "r");
    if (jar.whole) {
      add(0, size);
    }
  }

  @Override
  public void seek(long offset) throws IOException {
    super.seek(offset);
    position = offset;
  }

  @Override
  public int read(byte[] buffer, int start, int length) throws IOException {
    int wanted = (int) Math.min(Math.min(length, LONGEST_READ), size - position);
    if (wanted <= 0) {
      return length == 0 ? 0 : -1;
    }
    if (length == LOCAL_HEADER_SIZE && touched.add(position)) {
      cache.trace(index, position);
    }
    if (!has(wanted)) {
      await(wanted);
    }
    int count = super.read(buffer, start, wanted);
    position += Math.max(count, 0);
    return count;
  }

  private boolean has(int length) {
    Map.Entry<Long, Long> range = present.floorEntry(position);
    return range != null && range.getValue() >= position + length;
  }

  private void await(int length) throws IOException {
    while (true) {
      long wakes = cache.wakes();
      readJournal();
      if (has(length)) {
        return;
      }
      cache.ask(index, position, length, wakes);
    }
  }

  private void readJournal() throws IOException {
    int count;
    while ((count = journal.read(records.array(), records.position(), records.remaining())) > 0) {
      int end = records.position() + count;
      int at = 0;
      for (; at + Cache.RECORD_SIZE <= end; at += Cache.RECORD_SIZE) {
        add(records.getLong(at), records.getLong(at) + records.getInt(at + 8));
      }
      System.arraycopy(records.array(), at, records.array(), 0, end - at);
      records.position(end - at);
    }
  }

  private void add(long begin, long end) {
    Map.Entry<Long, Long> range;
    while ((range = present.floorEntry(end)) != null && range.getValue() >= begin) {
      begin = Math.min(begin, range.getKey());
      end = Math.max(end, range.getValue());
      present.remove(range.getKey());
    }
    present.put(begin, end);
  }
}
