package drover.launcher;

import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What the agent's cache wants done in this JVM. launch.cpp writes it. */
final class Plan {
  /** A jar that is read through the launcher. */
  static final class Jar {
    int index;
    File cacheFolder;
    boolean whole;
    /** Its file in the view, and the links to that. */
    final List<File> names = new ArrayList<>();
  }

  /** Maps a path that a manifest names on this machine to the file that was meant. */
  final Map<String, File> detours = new HashMap<>();

  final List<Jar> jars = new ArrayList<>();

  private final String[] fields;
  private int next;

  Plan(File file) throws IOException {
    try (RandomAccessFile input = new RandomAccessFile(file, "r")) {
      byte[] bytes = new byte[(int) input.length()];
      input.readFully(bytes);
      fields = new String(bytes, StandardCharsets.ISO_8859_1).split("\0");
    }
    for (int count = number(); count > 0; count--) {
      detours.put(text("UTF-8"), file()); // A manifest is UTF-8 in every locale.
    }
    while (next < fields.length) {
      Jar jar = new Jar();
      jar.index = number();
      jar.cacheFolder = file();
      jar.whole = fields[next++].equals("whole");
      for (int names = number(); names > 0; names--) {
        jar.names.add(file());
      }
      jars.add(jar);
    }
  }

  private File file() throws IOException {
    return new File(text(System.getProperty("sun.jnu.encoding", "UTF-8")));
  }

  private String text(String encoding) throws IOException {
    return new String(fields[next++].getBytes(StandardCharsets.ISO_8859_1), encoding);
  }

  private int number() {
    return Integer.parseInt(fields[next++]);
  }
}
