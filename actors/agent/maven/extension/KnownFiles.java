package drover.maven;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.HashMap;
import java.util.Map;

/**
 * The files that the agent's cache has ready for this build. To find one here takes no other
 * process, which a JVM that keeps all cores busy would have to wait for. supply_folder.hpp has the
 * formats.
 */
final class KnownFiles {
  /** A cached file has this time for as long as it is whole and untouched. */
  static final long FILE_TIME = 1577836800000L;

  private static final String FOLDER = System.getenv("MAVEN_MIRROR_SUPPLIES");

  private final Map<String, File> files = new HashMap<>();
  private InputStream list;
  private OutputStream requests;
  private String unfinished = "";

  /** Null unless the file is ready. The cache is told that it has been used. */
  synchronized File find(String path) {
    try {
      if (!files.containsKey(path)) {
        catchUp();
      }
      File file = files.get(path);
      if (file == null || file.lastModified() != FILE_TIME) {
        return null;
      }
      requests.write(("0 " + path + "\n").getBytes(UTF_8));
      return file;
    } catch (IOException notYet) {
      return null;
    }
  }

  private void catchUp() throws IOException {
    if (requests == null) {
      list = new FileInputStream(new File(FOLDER, "known"));
      requests = new FileOutputStream(new File(FOLDER, "requests"));
    }
    byte[] bytes = new byte[list.available()];
    String text = unfinished + new String(bytes, 0, Math.max(list.read(bytes), 0), UTF_8);
    int start = 0;
    for (int end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', start)) {
      String[] fields = text.substring(start, end).split("\t");
      if (fields.length == 2) {
        files.put(fields[0], new File(fields[1]));
      }
      start = end + 1;
    }
    unfinished = text.substring(start);
  }
}
