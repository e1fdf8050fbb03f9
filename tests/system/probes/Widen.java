import java.io.*;
import java.nio.file.*;
import java.util.zip.*;

/** Writes a jar with a class, and with so many other entries that it needs zip64. */
public class Widen {
  public static void main(String[] arguments) throws IOException {
    OutputStream file = new BufferedOutputStream(new FileOutputStream(arguments[0]));
    try (ZipOutputStream jar = new ZipOutputStream(file)) {
      for (int index = 0; index < 66_000; index++) {
        jar.putNextEntry(new ZipEntry("filler/" + index));
      }
      jar.putNextEntry(new ZipEntry("wide/Last.class"));
      Files.copy(Paths.get(arguments[1], "wide/Last.class"), jar);
    }
  }
}
