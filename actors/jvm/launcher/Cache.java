package drover.launcher;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;

/**
 * The way to the agent's class cache; layout.hpp describes the files. Both pipes are open for
 * reading and writing, so they outlast the agent, and a thread's interruption doesn't close them.
 */
final class Cache {
  static final int RECORD_SIZE = 16;

  private final File failure;
  private final RandomAccessFile requests;
  private final RandomAccessFile wakePipe;
  private final FileOutputStream trace;
  private long wakes;
  private boolean listening;

  Cache(File folder) throws IOException {
    failure = new File(folder, "failure");
    requests = new RandomAccessFile(new File(folder, "requests"), "rw");
    wakePipe = new RandomAccessFile(new File(folder, "wakes"), "rw");
    trace = new FileOutputStream(new File(folder, "trace"));
  }

  /** How often the cache has woken this JVM. */
  synchronized long wakes() {
    return wakes;
  }

  /** Asks for bytes, and waits until the count of wakes is past {@code seen}. */
  void ask(int jar, long offset, int length, long seen) throws IOException {
    checkForFailure();
    requests.write(record(offset, length, jar));
    if (!becomeListener(seen)) {
      return;
    }
    try {
      wakePipe.read(new byte[256]);
    } finally {
      synchronized (this) {
        listening = false;
        wakes++;
        notifyAll();
      }
    }
  }

  /** Notes the first use of the entry at {@code offset}. */
  void trace(int jar, long offset) {
    try {
      trace.write(record(offset, 0, jar));
    } catch (IOException diskFull) {
      return; // The program doesn't depend on it.
    }
  }

  /** One thread reads the pipe for all. False if another has been woken meanwhile. */
  private synchronized boolean becomeListener(long seen) {
    boolean interrupted = false;
    while (listening && wakes == seen) {
      try {
        wait();
      } catch (InterruptedException interruption) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    if (wakes != seen) {
      return false;
    }
    listening = true;
    return true;
  }

  private void checkForFailure() throws IOException {
    try {
      if (failure.exists()) {
        throw new IOException(
            new String(Files.readAllBytes(failure.toPath()), StandardCharsets.UTF_8));
      }
    } catch (SecurityException sandboxed) {
      return; // Then the step's timeout has to end the wait.
    }
  }

  private static byte[] record(long offset, int length, int tag) {
    return ByteBuffer.allocate(RECORD_SIZE).putLong(offset).putInt(length).putInt(tag).array();
  }
}
