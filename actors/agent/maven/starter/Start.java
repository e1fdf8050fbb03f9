package drover.maven;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;

/**
 * Runs before Maven does, as a Java agent, and puts the extension among Maven's own jars. There it
 * is in effect even while Maven fetches a project's core extensions, and no option displaces it.
 */
public final class Start {
  private static final String CONFIGURATION = "classworlds.conf";
  private static final String REPOSITORY = "maven.repo.local";

  private Start() {}

  /** {@code folder} holds the extension's jar, which must not be on the JVM's own class path. */
  public static void premain(String folder) throws IOException {
    String configuration = System.getProperty(CONFIGURATION);
    if (configuration == null) {
      return; // The wrapper's jar is about to set that property itself.
    }
    if (System.getProperty(REPOSITORY) == null) {
      System.setProperty(REPOSITORY, System.getenv("MAVEN_MIRROR_REPOSITORY"));
    }
    File jar = new File(folder, "extension.jar");
    File extended = new File(folder, Long.toHexString(System.nanoTime()) + ".conf");
    try (OutputStream output = new FileOutputStream(extended)) {
      output.write(Files.readAllBytes(new File(configuration).toPath()));
      output.write(("\nload " + jar + "\n").getBytes(StandardCharsets.UTF_8));
    }
    System.setProperty(CONFIGURATION, extended.getPath());
  }
}
